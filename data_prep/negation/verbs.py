"""Find the finite verbs of any English text, and how to negate each of them.

There is no parser: a verb is guessed from the word and its neighbors. The contrast pairs take
every guess. Expanded LAMA's facts take only the guesses that `main_clause.py` trusts.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import (
    AUXILIARIES,
    BASES,
    CONJUNCTIONS,
    DETERMINERS,
    PAST,
    THIRD_PERSON,
    WORDS,
    is_gerund,
    is_participle,
    is_present_verb,
    may_be_plural,
    word_after,
    word_before,
)
from data_prep.negation.tokens import Word, split_words
from data_prep.negation.word_lists import as_mapping

_FUSED_NEGATIVES = as_mapping(WORDS.fused_negatives)
_LISTED_VERBS = {*PAST, *BASES, *AUXILIARIES, *WORDS.unchanged_pasts, *_FUSED_NEGATIVES, "am"}


@dataclass(frozen=True)
class Verb:
    """A verb's place in its text, in characters, and how to give it the other polarity."""

    start: int
    end: int  # The verb includes its "not", if it has one.
    scope_end: int  # This is where its clause ends.
    flipped: str  # This has the other polarity: "does not walk" for "walks", "is" for "isn't".
    is_main: bool  # The main verb is the first of its sentence that is not in a side clause.

    @property
    def is_negated(self) -> bool:
        return not count_cues(self.flipped)

    @property
    def is_finite(self) -> bool:
        """It is false for a caption's participle, whose negation is as in "not running"."""
        return not self.flipped.startswith("not ")


@lru_cache(2**10)  # The forms of one pair ask about its two sentences many times.
def find_verbs(text: str, eager: bool = False) -> tuple[Verb, ...]:
    """The finite verbs in order.

    A side clause is a relative or adverbial clause, such as "who is singing". A caption with no
    main verb, such as "A dog running", gets its first participle as the main verb.

    With `eager`, a word that can hardly be anything but a verb, such as "is" or "consists", is
    taken whatever its neighbors are. That suits a caller that checks the neighbors itself.
    """
    verbs = []
    participles = []
    in_side_clause = False
    clause_has_verb = False
    sentence_has_main = False
    for word in split_words(text, lowercase=True):
        opens_side_clause = word in WORDS.side_clause_openers
        # At the start of a sentence, "that" is a subject and opens no clause.
        if word in WORDS.clause_ends or (opens_side_clause and word_before(word) != "."):
            in_side_clause = opens_side_clause
            clause_has_verb = False
            if word in ".!?":
                sentence_has_main = False
            continue

        is_sure = eager and (word in AUXILIARIES or word in PAST or is_present_verb(word))
        flipped = _flipped(word, clause_has_verb, is_sure)
        if flipped:
            is_main = not in_side_clause and not sentence_has_main
            end = word.after.end if word.after == "not" else word.end
            verbs.append(Verb(word.start, end, _scope_end(word), flipped, is_main))
            sentence_has_main = sentence_has_main or is_main
            # After a side clause's verb, the clause around it goes on and still needs a verb.
            clause_has_verb = not in_side_clause
            in_side_clause = False
        elif not in_side_clause and _may_head_caption(word):
            flipped = f"not {word.written}"
            participles.append(Verb(word.start, word.end, _scope_end(word), flipped, is_main=True))

    if eager or any(verb.is_main for verb in verbs):
        return tuple(verbs)
    return (*participles[:1], *verbs)


def _may_head_caption(word: Word) -> bool:
    return is_gerund(word) and word_before(word) not in WORDS.before_no_participle


def _scope_end(word: Word) -> int:
    while word not in WORDS.clause_ends:
        word = word.after
    return word.start


def _flipped(word: Word, clause_has_verb: bool, is_sure: bool) -> str:
    """The word with the other polarity. It is empty if the word is not a finite verb."""
    # A verb is listed, ends in -s or is contracted, so most words can be passed over at once.
    if not (word in _LISTED_VERBS or word.endswith("s") or "'" in word):
        return ""
    before = word_before(word)
    written = word.written
    if word in _FUSED_NEGATIVES or word.endswith("n't"):
        # A sentence that starts with "Don't" is an order or a question.
        if before == "." or word in ("ain't", "n't"):
            return ""
        return _FUSED_NEGATIVES.get(word, written[:-3])

    is_contracted = re.fullmatch(r"(he|she|it|that|there)'s|\w+'(re|m|ve|ll)", word)
    may_end_subject = re.match(r'[\w,)"”]', before) and before not in WORDS.before_no_finite_verb
    if not (may_end_subject or is_sure or is_contracted):
        return ""
    if is_contracted or _is_auxiliary(word):
        if word.after == "not":
            return written
        return "cannot" if word == "can" else f"{written} not"

    # A second verb in a clause needs a subject of its own, and a capital marks a name.
    needs_verb = is_sure or not clause_has_verb or before in WORDS.subjects
    if needs_verb and written.islower():
        return _with_do_support(word, is_sure)
    return ""


def _is_auxiliary(word: Word) -> bool:
    """Whether "not" can follow the word: "has" in "has left", but not in "has a lamp"."""
    if word not in AUXILIARIES and word != "am":
        return False
    if word.after == "not":
        return True
    if word in WORDS.have:
        return is_participle(word_after(word))
    if word in WORDS.do:
        return word_after(word) in BASES
    return word.written != "May"


def _with_do_support(word: Word, is_sure: bool) -> str:
    """The negation with "do", such as "did not go" for "went". It is empty if this is no verb."""
    before = word_before(word)
    after = word_after(word)
    if not is_sure and (after == "of" or after in AUXILIARIES):
        return ""  # The word is a noun: "the town plans of", "the town plans are".
    follows_subject = before in WORDS.subjects
    is_likely = is_sure or follows_subject or word in AUXILIARIES or after in DETERMINERS

    may_be_passive = after == "by" or before == "," or word in WORDS.often_passive
    if word in PAST and (is_likely or not may_be_passive):
        return f"did not {PAST[word]}"

    may_be_noun = before in CONJUNCTIONS or after in BASES or is_gerund(before) or is_gerund(after)
    if word in THIRD_PERSON and (is_likely or not may_be_noun):
        return f"does not {THIRD_PERSON[word]}"

    # After a person, a word in -s is taken for a verb that the lists lack: "A man munches".
    if before in WORDS.persons and re.fullmatch(r"\w+[^hisux]s", word):
        base = re.sub(r"(?<=..)ies$", "y", word)
        base = re.sub(r"(ch|sh|ss|x)es$|s$", r"\1", base)
        return f"does not {base}"

    # The present tense would be "she puts", so "she put" is the past.
    if before in ("he", "she", "it"):
        return f"did not {word}" if word in WORDS.unchanged_pasts else ""

    follows_plural = may_be_plural(before) and "'" not in before
    is_base = word in BASES or word in AUXILIARIES
    if is_base and (is_sure or follows_subject or follows_plural):
        return f"do not {word}"
    return ""
