"""Take a sentence apart into the slots that the wordings of constructions.txt are filled from.

"A young man is riding a horse" becomes a `Clause`, which can be said in many ways: "the young man
did not ride a horse", "no young men are riding a horse". A sentence that is not surely of this
shape is kept whole, and fills only the slots {sentence} and perhaps {negated}.
"""

import re
from dataclasses import dataclass
from random import Random

from data_prep.contrast.vocabulary import (
    ADJECTIVES,
    INTRANSITIVE,
    MASS,
    NOUN_OF,
    OPPOSITES,
    PHRASES,
    PLURAL,
    VERB_OF,
    Verb,
    family,
    family_words,
    with_article,
)
from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import WORDS, is_participle, uncapitalize
from data_prep.negation.main_clause import analyse
from data_prep.negation.negator import as_clause, is_definite, opposite
from data_prep.negation.wider_cues import has_cue

Slots = dict[str, str]
MAX_WORDS = 14

BE = Verb("be", "was", "")
PAST = "past"
PRESENT = "present"
PROGRESSIVE = "progressive"
PERFECT = "perfect"
FUTURE = "future"
PLURAL_AUXILIARIES = {"is": "are", "was": "were", "does": "do", "has": "have"}
# These lose their capital inside a sentence. Any other first word may be a name.
COMMON_WORDS = {*NOUN_OF, *WORDS.not_names, *PHRASES["openers"]} - {"i"}
_SHORT_MODIFIER = re.compile(rf"\w+ ((an?|the) (({'|'.join(ADJECTIVES)}) )?)?\w+")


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
    """The parts of "The man | is sitting | on | a bench | in the park", in that order."""

    subject: NounPhrase | str  # A string is a name or a pronoun.
    verb: Verb
    tense: str
    lead: str = ""
    object: NounPhrase | None = None
    rest: str = ""

    @property
    def subject_family(self) -> str:
        return "person" if isinstance(self.subject, str) else family(self.subject.noun)

    def slots(self) -> Slots:
        """Each comment shows its slot for "The man rode a horse"."""
        slots = {**self._subject_slots(), **self._predicate_slots()}
        slots["sentence"] = "{subject} {does}".format_map(slots)
        slots["negated"] = "{subject} {aux} not {do}".format_map(slots)
        if self.verb == BE:  # These are {affixed}, {opposite} and so on, for "The man was happy".
            slots.update(OPPOSITES.get((self.subject_family, self.rest), {}))
        return slots

    def _subject_slots(self) -> Slots:
        subject = self.subject
        is_person = self.subject_family == "person"
        slots = {"subject": subject if isinstance(subject, str) else f"the {subject.bare()}"}
        if is_person and subject not in WORDS.pronouns:
            slots["person"] = slots["subject"]
        if isinstance(subject, NounPhrase):
            slots["noun"] = subject.bare()  # man
            slots["nouns"] = subject.bare(plural=True)  # men
            slots["a_noun"] = subject.indefinite()  # a man
            slots["who"] = "who" if is_person else "that"
            if is_person:
                slots["a_person"] = slots["a_noun"]
        return slots

    def _predicate_slots(self) -> Slots:
        verb = self.verb
        aux, form, finite, plural_finite = self._verb_forms()
        after = _join(self.lead, self.object.indefinite() if self.object else "", self.rest)
        slots = {
            "aux": aux,  # did
            "do": _join(form, after),  # ride a horse
            "does": _join(finite, after),  # rode a horse
        }
        if not (verb == BE and self.object):  # Several people are not "a doctor".
            slots["plural_aux"] = PLURAL_AUXILIARIES.get(aux, aux)
            slots["plural_do"] = _join(plural_finite, after)

        if aux == "did":
            slots["never_does"] = f"never {slots['does']}"  # never rode a horse
        elif self.tense in (PERFECT, FUTURE) or aux == "was":
            slots["never_does"] = f"{aux} never {slots['do']}"

        if aux == "did" and verb.gerund and self.subject_family == "person":
            slots["act"] = slots["do"]  # These three are for what a person chose to do.
            slots["acted"] = slots["does"]
            slots["acting"] = _join(verb.gerund, after)  # riding a horse

        if self.object and not self.lead and verb != BE:
            if self.rest.startswith("or "):  # rode neither a horse nor a camel
                slots["does_no"] = _join(
                    finite, "neither", self.object.indefinite(), f"n{self.rest}"
                )
            else:  # These are "rode no horse" and "ride any horses".
                slots["does_no"] = _join(finite, "no", self.object.bare(), self.rest)
                slots["do_any"] = _join(form, "any", self.object.bare(plural=True), self.rest)
        return slots

    def _verb_forms(self) -> tuple[str, str, str, str]:
        """The auxiliary, the form that follows it, and the finite verb: singular, then plural."""
        verb = self.verb
        if verb == BE:
            aux, form = ("was" if self.tense == PAST else "is"), ""
        elif self.tense == PAST:
            return "did", verb.base, verb.past, verb.past
        elif self.tense == PRESENT:
            return "does", verb.base, verb.present, verb.base
        else:
            aux, form = {
                PROGRESSIVE: ("is", verb.gerund),
                PERFECT: ("has", verb.past),
                FUTURE: ("will", verb.base),
            }[self.tense]
        return aux, form, _join(aux, form), _join(PLURAL_AUXILIARIES.get(aux, aux), form)


def _join(*parts: str) -> str:
    return " ".join(filter(None, parts))


def parse(sentence: str, rng: Random) -> Clause | None:
    """The sentence's subject and predicate, in a tense drawn at random. It is None if unsure."""
    words = sentence.removesuffix(".").split()
    if not all(map(str.isalpha, words)) or len(words) > MAX_WORDS or count_cues(sentence):
        return None
    for place, word in enumerate(words[1:], 1):
        if word in WORDS.copulas or (word in VERB_OF and words[place - 1] not in WORDS.articles):
            subject = _parse_subject(words[:place])
            predicate = words[place:]
            if subject and set(PHRASES["unsafe"]).isdisjoint(predicate[1:]):
                return _parse_predicate(subject, predicate, rng)
            return None
    return None


def _parse_subject(words: list[str]) -> NounPhrase | str | None:
    """Whatever its article and number were, the subject becomes one definite individual."""
    words = uncapitalize(" ".join(words), COMMON_WORDS).split()
    if len(words) == 1 and words[0] in PHRASES["names"]:
        return words[0]
    if words[0] in ("the", "two", "three"):
        words = words[1:]
    phrase, after = _parse_noun_phrase(words, needs_article=False)
    if not phrase or PLURAL[phrase.noun] == MASS or not set(PHRASES["unsafe"]).isdisjoint(after):
        return None
    # A longer modifier may hide the real verb, as in "A man in a hat makes a child laugh".
    modifier = " ".join(after)
    if modifier and not _SHORT_MODIFIER.fullmatch(modifier):
        return None
    return NounPhrase(phrase.noun, phrase.adjective, modifier)


def _parse_noun_phrase(
    words: list[str], needs_article: bool
) -> tuple[NounPhrase | None, list[str]]:
    """The phrase that the words begin with, and the words after it.

    A definite object gives None: "the poodle" and "the dog" may be one animal, and then neither
    is the wider. So do "a toy car" and "a car door", in which no car is meant.
    """
    left = list(words)
    has_article = bool(left) and left[0] in ("a", "an", "some")
    if has_article:
        del left[0]
    adjective = left.pop(0) if left and left[0] in ADJECTIVES else ""
    word = left.pop(0) if left else ""
    if word not in NOUN_OF or (left and left[0] not in PHRASES["prepositions"]):
        return None, words
    noun = NOUN_OF[word]
    if PLURAL[noun] == MASS and words[0] in ("a", "an"):
        return None, words  # The noun has another sense here: "a polo" is no game.
    is_plural = word == PLURAL[noun] and (word != noun or not has_article)
    if needs_article and not (has_article or is_plural or PLURAL[noun] == MASS):
        return None, words
    return NounPhrase(noun, adjective, is_plural=is_plural), left


def _parse_predicate(subject: NounPhrase | str, words: list[str], rng: Random) -> Clause | None:
    is_progressive = words[0] in WORDS.copulas and len(words) > 1 and words[1].endswith("ing")
    if is_progressive and words[1] in VERB_OF:
        words = words[1:]
    verb = VERB_OF.get(words[0], BE)
    if verb != BE and words[0] == verb.gerund and not is_progressive:
        return None  # "A man riding a horse" may go on with its real verb.
    after = words[1:]
    lead = after.pop(0) if after and after[0] in PHRASES["prepositions"] else ""
    phrase, after = _parse_noun_phrase(after, needs_article=True)
    rest = " ".join(after)
    tense = PAST if verb == BE and is_participle(rest) else _draw_tense(verb, rng)
    clause = Clause(subject, verb, tense, lead, phrase, rest)
    return clause if _is_certain(clause) else None


def _is_certain(clause: Clause) -> bool:
    """Whether the clause tells of one event or state. "Dogs are friendly" is about a kind."""
    if clause.verb != BE:
        is_whole = clause.object or (
            clause.verb in INTRANSITIVE and (clause.lead or not clause.rest)
        )
        is_alive = clause.subject_family in ("person", "animal")
        return bool(is_whole) and is_alive and not has_cue(clause.rest)
    if clause.object:  # An example is "Tom is a doctor".
        is_one_person = family(clause.object.noun) == "person" and not clause.object.is_plural
        is_bare = not (clause.lead or clause.rest)  # "A doctor in a play" is no doctor.
        return isinstance(clause.subject, str) and is_one_person and is_bare
    states = family_words(clause.subject_family, "states")
    has_opposite = (clause.subject_family, clause.rest) in OPPOSITES
    return not clause.lead and (clause.rest in states or has_opposite)


def _draw_tense(verb: Verb, rng: Random) -> str:
    """An event is never in the simple present, which would make "A dog barks" a general rule."""
    if verb == BE or verb.base in ("have", "own"):
        return rng.choice([PAST, PRESENT])
    tenses = [PAST, PAST, PAST, PAST, FUTURE]
    if verb.gerund:
        tenses += [PROGRESSIVE, PROGRESSIVE]
    if verb.past.endswith("ed"):  # Then the participle is the same word.
        tenses.append(PERFECT)
    return rng.choice(tenses)


def whole_sentence_slots(sentence: str) -> Slots:
    """For a plain, affirmative statement of one clause. Any other text fills no slot."""
    words = sentence.removesuffix(".").split()
    has_clauses = not {*WORDS.subordinators, "and", "or", "but", "so"}.isdisjoint(words[1:])
    is_plain = re.fullmatch(r"[A-Z][\w' -]+\.", sentence) and not count_cues(sentence)
    if not is_plain or has_clauses or len(words) > MAX_WORDS:
        return {}
    clause = analyse(sentence)
    inner = as_clause(sentence)
    if clause is None or inner is None:
        return {}
    slots = {"sentence": inner.removesuffix(".")}
    negated = opposite(sentence)
    if negated and is_definite(clause):
        slots["negated"] = inner[0] + negated[1:].removesuffix(".")
    return slots
