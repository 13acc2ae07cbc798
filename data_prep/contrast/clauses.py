"""Made-up sentences, and the slots of constructions.txt that each one fills.

A made-up sentence is a `Clause`, built from the tables of words. It can be edited, and said in many
ways: "the man did not ride a horse", "no men are riding a horse".
"""

from dataclasses import dataclass
from random import Random

from data_prep.contrast.vocabulary import (
    INTRANSITIVE,
    MASS,
    OPPOSITES,
    PHRASES,
    PLURAL,
    VERBS,
    Verb,
    family,
    family_words,
    narrower_nouns,
    with_article,
)
from data_prep.negation.lexicon import WORDS, inflect

Slots = dict[str, str]

BE = Verb("", "", "")  # It has no forms of its own, since its auxiliary says it all: "was happy".
PLURAL_AUXILIARIES = {
    "is": "are",
    "was": "were",
    "does": "do",
    "did": "did",
    "has": "have",
    "will": "will",
}

NOUNS = list(PLURAL)
COUNT_NOUNS = [noun for noun in NOUNS if PLURAL[noun] != MASS]
SHAPES = {"object": 68, "adjective": 14, "intransitive": 9, "passive": 9}  # These are weights.


@dataclass(frozen=True)
class NounPhrase:
    noun: str
    adjective: str = ""
    modifier: str = ""  # It follows the noun, as "from Ohio" does.
    is_plural: bool = False

    def bare(self, plural: bool = False) -> str:
        """Without an article, as in "young man from Ohio"."""
        if (plural or self.is_plural) and PLURAL[self.noun] != MASS:
            modifier = self.modifier.replace(" was ", " were ")
            return _join(self.adjective, PLURAL[self.noun], modifier)
        return _join(self.adjective, self.noun, self.modifier)

    def indefinite(self) -> str:
        """As in "a horse", "horses" and "rice"."""
        if self.is_plural or PLURAL[self.noun] == MASS:
            return self.bare()
        return with_article(self.bare())


@dataclass(frozen=True)
class Clause:
    """The parts of "The man | rode | a horse | or | a camel", or of "Tom | was | happy"."""

    subject: NounPhrase | str  # A string is a name or a pronoun.
    verb: Verb
    aux: str  # The auxiliary sets the tense: "did" for "rode", and "is" for "is riding".
    object: NounPhrase | None = None
    conjunction: str = ""
    second_object: NounPhrase | None = None
    rest: str = ""

    def __str__(self) -> str:
        return self.slots()["sentence"]

    def slots(self) -> Slots:
        """Each comment shows its slot for "The man rode a horse"."""
        subject = self.subject
        subject_family = "person" if isinstance(subject, str) else family(subject.noun)
        is_person = subject_family == "person"
        slots = {**self._subject_slots(is_person), **self._predicate_slots()}
        slots["sentence"] = "{subject} {does}".format_map(slots)
        slots["negated"] = "{subject} {aux} not {do}".format_map(slots)
        if is_person:  # "Nobody" and "everyone" need these, since nobody "was sold".
            slots["person_does"] = slots["does"]
            slots["person_does_not"] = "{aux} not {do}".format_map(slots)
        # These are {affixed}, {opposite} and so on, for "The man was happy".
        slots.update(OPPOSITES.get((subject_family, self.rest), {}))
        return slots

    def _subject_slots(self, is_person: bool) -> Slots:
        subject = self.subject
        if isinstance(subject, str):
            if subject in WORDS.pronouns:  # Nobody says "he, who had no ticket".
                return {"subject": subject}
            return {"subject": subject, "person": subject}
        slots = {
            "subject": f"the {subject.bare()}",
            "noun": subject.bare(),  # man
            "nouns": subject.bare(plural=True),  # men
            "a_noun": subject.indefinite(),  # a man
            "who": "that",
        }
        if is_person:
            slots.update(who="who", person=slots["subject"], a_person=slots["a_noun"])
        return slots

    def _predicate_slots(self) -> Slots:
        aux = self.aux
        form, finite, plural_finite = self._verb_forms()
        both = "both" if self.conjunction == "and" else ""
        objects = list(filter(None, (self.object, self.second_object)))
        joint = f" {self.conjunction} "
        after = _join(both, joint.join(phrase.indefinite() for phrase in objects), self.rest)
        slots = {
            "aux": aux,  # did
            "do": _join(form, after),  # ride a horse
            "does": _join(finite, after),  # rode a horse
            "plural_aux": PLURAL_AUXILIARIES[aux],
            "plural_do": _join(plural_finite, after),
        }
        if aux == "did":
            slots["never_does"] = f"never {slots['does']}"  # never rode a horse
        elif aux in ("has", "will", "was"):
            slots["never_does"] = f"{aux} never {slots['do']}"

        if aux == "did" and self.verb.gerund:
            slots["act"] = slots["do"]  # These three are for what a person chose to do.
            slots["acted"] = slots["does"]
            slots["acting"] = _join(self.verb.gerund, after)  # riding a horse

        if objects and not both:  # "rode no horse or camel" and "ride any horses or camels"
            singulars = joint.join(phrase.bare() for phrase in objects)
            plurals = joint.join(phrase.bare(plural=True) for phrase in objects)
            slots["does_no"] = _join(finite, "no", singulars, self.rest)
            slots["do_any"] = _join(form, "any", plurals, self.rest)
            slots["does_neither"] = slots["does_no"]
        if self.conjunction == "or":  # "rode neither a horse nor a camel"
            items = " nor ".join(phrase.indefinite() for phrase in objects)
            slots["does_neither"] = _join(finite, "neither", items, self.rest)
        return slots

    def _verb_forms(self) -> tuple[str, str, str]:
        """The form that follows the auxiliary, and the finite verb: singular, then plural."""
        verb = self.verb
        if self.aux == "did":
            return verb.base, verb.past, verb.past
        if self.aux == "does":
            present = "has" if verb.base == "have" else inflect(verb.base, "s")
            return verb.base, present, verb.base
        form = {"is": verb.gerund, "has": verb.past}.get(self.aux, verb.base)
        return form, _join(self.aux, form), _join(PLURAL_AUXILIARIES[self.aux], form)


def _join(*parts: str) -> str:
    return " ".join(filter(None, parts))


def made_up_clause(rng: Random) -> Clause:
    """One event or state, told of one individual."""
    person: NounPhrase | str = NounPhrase(rng.choice(narrower_nouns("person")))
    if rng.random() < 0.35:
        person = rng.choice(PHRASES["names"])
    [shape] = rng.choices(list(SHAPES), list(SHAPES.values()))

    if shape == "object":  # The pilot bought tulips.
        phrase = NounPhrase(rng.choice(NOUNS), is_plural=rng.random() < 0.3)
        verb = VERBS[rng.choice(family_words(phrase.noun, "verbs"))]
        return Clause(person, verb, _draw_auxiliary(verb, rng), phrase)
    if shape == "intransitive":  # Mary danced.
        verb = rng.choice(INTRANSITIVE)
        return Clause(person, verb, _draw_auxiliary(verb, rng))
    if shape == "passive":  # The violin was stolen.
        noun = rng.choice(COUNT_NOUNS)
        return Clause(NounPhrase(noun), BE, "was", rest=rng.choice(family_words(noun, "states")))
    head, adjective = rng.choice(list(OPPOSITES))  # The chair is comfortable.
    nouns = [noun for noun in narrower_nouns(head) if PLURAL[noun] != MASS]
    subject = person if head == "person" else NounPhrase(rng.choice(nouns))
    return Clause(subject, BE, rng.choice(["was", "is"]), rest=adjective)


def _draw_auxiliary(verb: Verb, rng: Random) -> str:
    """An event is never in the simple present, which would make "A dog barks" a general rule."""
    if verb.base in ("have", "own"):
        return rng.choice(["did", "does"])
    auxiliaries = ["did", "did", "did", "did", "will"]
    if verb.gerund:
        auxiliaries += ["is", "is"]
    if verb.past.endswith("ed"):  # Then the participle is the same word.
        auxiliaries.append("has")
    return rng.choice(auxiliaries)
