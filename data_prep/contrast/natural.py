"""Natural sentences in contrast sets: the slots that one fills, and the edits that are safe in it.

    The city built a large bridge in 1920.   The city built a bridge in 1920.         wider
    The city built a large bridge in 1920.   The city built a large bridge in 1931.   swapped

An edit is made in the affirmative sentence. The negator then negates both versions.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from random import Random

from data_prep.contrast.clauses import Slots
from data_prep.contrast.narrowing import DETAILS, Edit, Edits, another, in_any_order
from data_prep.contrast.vocabulary import PHRASES, PLURAL, unrelated_nouns, with_article
from data_prep.negation.lexicon import (
    FUNCTION_WORDS,
    PAST,
    SELDOM_NOUNS,
    WORDS,
    Word,
    base_of,
    inflect,
    is_gerund,
    is_participle,
    may_be_plural,
    word_after,
)
from data_prep.negation.main_clause import MainClause, analyse
from data_prep.negation.negator import as_clause, is_definite, opposite
from data_prep.negation.wider_cues import has_cue

MAX_WORDS = 35
YEAR = re.compile(r"(1[5-9]|20)\d\d")
# Behind one of these words, a narrower phrase may no longer entail a wider one.
BLOCKING = {
    *WORDS.quantifiers,
    *WORDS.conjunctions,
    *WORDS.side_clause_openers,
    *PHRASES["blocking"],
    ",",
}
# A sentence that ends in such a phrase says no less without it.
ATTITUDES = ("belief", "confidence", "faith", "interest", "trust")
FINAL_PHRASE = re.compile(r" (in|at|on|near|during) (\d{4}|[A-Z][a-z]+( [A-Z][a-z]+)*)\.$")


@lru_cache  # A sentence is asked about when it is chosen, when it is edited and when it is worded.
def _affirmative_clause(sentence: str) -> MainClause | None:
    """A negated sentence is taken in its affirmative form. It is None unless the rules are sure."""
    clause = analyse(sentence)
    if clause and clause.negation:
        clause = analyse(opposite(sentence) or "")
    # An opening, such as "Then", would not read well after "that".
    if clause is None or clause.subject[0].start > 0:
        return None
    words = re.findall(r"[\w'-]+", clause.sentence.lower())
    is_plain = re.fullmatch(r"[A-Z][\w', -]+\.", clause.sentence) and len(words) <= MAX_WORDS
    if not is_plain or WORDS.not_in_contrast_sets.intersection(words):
        return None
    if clause.verb in WORDS.copulas and clause.verb.after == "to":
        return None  # "The plan is not to go" has two readings.
    return clause


def natural_slots(sentence: str) -> Slots:
    """{sentence} and {negated}, for a statement of one clause. Any other text fills no slot."""
    clause = _affirmative_clause(sentence)
    inner = as_clause(clause.sentence) if clause else None
    negated = opposite(clause.sentence) if clause else None
    if not (clause and inner and negated):
        return {}
    slots = {"sentence": inner.removesuffix(".")}
    if is_definite(clause):  # Then the negation begins with the same word.
        slots["negated"] = inner[0] + negated[1:].removesuffix(".")
    return slots


def natural_edits(sentence: str, rng: Random) -> Edits:
    """All the edits that fit. A word such as "refused" would reverse them, so there are none."""
    clause = _affirmative_clause(sentence)
    if clause is None or has_cue(clause.sentence):
        return []
    reach = []  # These words of the predicate are surely in the scope of a negation of the verb.
    for word in clause.words:
        if word.start < clause.verb.start:
            continue
        is_degree = word.endswith("est") or word.after == "than"
        if is_degree or not BLOCKING.isdisjoint([word.lower(), base_of(word)]):
            break
        reach.append(word)
    edits: Edits = []
    for word in reach[1:]:
        edits += _word_edits(clause.sentence, word, rng)
    if reach and reach[-1] is clause.words[-1]:
        edits += _final_phrase_edits(clause, rng)
    return edits


def _word_edits(sentence: str, word: Word, rng: Random) -> Iterator[Edit]:
    def with_text(text: str) -> str:
        """The sentence with this text in the word's place, and the article that it needs."""
        before = sentence[: word.start]
        article, _ = with_article(text or word.after).split(" ", 1)
        before = re.sub(r"\ban? $", f"{article} ", before)
        return before + (text + sentence[word.end :]).lstrip()

    noun = word.after
    is_last_adjective = _is_noun(noun) and noun.after in WORDS.noun_phrase_ends
    if word in PHRASES["narrowing"] and word.before in ("a", "an") and is_last_adjective:
        yield Edit(sentence, with_text(""))

    has_article = word.before in ("a", "an")
    follows_preposition = word.before in WORDS.prepositions and word.before != "to"
    follows_verb = word.before in PAST or base_of(word.before) in SELDOM_NOUNS
    is_plural = may_be_plural(word) and not word.endswith("wards")
    is_bare_plural = is_plural and (follows_preposition or follows_verb)
    if (has_article or is_bare_plural) and _is_noun(word) and word.after in WORDS.noun_phrase_ends:
        narrowed = with_text(f"{rng.choice(PHRASES['fit_any_noun'])} {word}")
        yield from 2 * [Edit(narrowed, sentence)]
        if word.after != "of":
            nouns = unrelated_nouns(word) if word in PLURAL else []
            other_noun = another(word, nouns or PHRASES["things"], rng)
            if is_bare_plural:
                other_noun = inflect(other_noun, "s")
            yield Edit(sentence, with_text(" or ".join(in_any_order(word, other_noun, rng))))

    other = _other_word(word, rng)
    if other:
        yield Edit(sentence, with_text(other), is_ordered=False)
        if word.before in ("in", "on", "at", "with", "from") or word in PHRASES["sides"]:
            yield Edit(sentence, with_text(" or ".join(in_any_order(word, other, rng))))


def _other_word(word: Word, rng: Random) -> str | None:
    """Another year, day, month, side or name, if the word is one of those and stands alone."""
    if word in PHRASES["sides"]:
        place = PHRASES["sides"].index(word)  # Opposite sides are listed together.
        is_adjective = word.before == "the" and _is_noun(word.after)
        return PHRASES["sides"][place ^ 1] if is_adjective else None
    if word.before not in WORDS.prepositions or word.after not in {*WORDS.prepositions, "."}:
        return None
    if YEAR.fullmatch(word) and word.before == "in":
        return str(int(word) + rng.choice([-1, 1]) * rng.randint(1, 9))
    for group in ("days", "months"):
        if word in PHRASES[group]:
            return another(word, PHRASES[group], rng)
    if re.fullmatch("[A-Z][a-z]+", word) and word.before in ("with", "by", "for"):
        return another(word, PHRASES["companions"], rng)
    return None  # A place is not swapped, since one may lie inside the other.


def _is_noun(word: Word) -> bool:
    is_modifier = word in WORDS.adjectives or is_gerund(word) or is_participle(word)
    is_amount = word in WORDS.quantities or word in PHRASES["amounts"] or word in WORDS.time_words
    return (
        word.isalpha()
        and word.islower()
        and not (word in FUNCTION_WORDS or is_modifier or is_amount)
    )


def _final_phrase_edits(clause: MainClause, rng: Random) -> Iterator[Edit]:
    """Drop the time or the place of an event, or give it one."""
    sentence = clause.sentence
    phrase = FINAL_PHRASE.search(sentence)
    if phrase:
        last = [word for word in clause.words if word.end <= phrase.start()][-1]
        # Without the phrase, "is in Rome" and "relies on Tom" would be no sentences, and "lost
        # faith in Tom" would say something else.
        needs_phrase = last is clause.verb or clause.verb in WORDS.copulas or last in ATTITUDES
        if _is_noun(last) and not needs_phrase:
            yield Edit(sentence, sentence[: phrase.start()] + ".")
        return
    verb = word_after(clause.verb) if clause.is_auxiliary else clause.verb
    is_event = base_of(verb) not in ("", *PHRASES["states"]) or is_gerund(verb)
    if is_event and _is_noun(clause.words[-2]):
        details = [rng.choice(PHRASES["circumstances"])]
        is_dated = any(word.is_number or word in WORDS.time_words for word in clause.words)
        if clause.verb in PAST and not is_dated:
            wording, group = rng.choice(DETAILS[:3])
            details.append(wording.format(rng.choice(PHRASES[group])))
        yield Edit(f"{sentence[:-1]} {rng.choice(details)}.", sentence)
