"""Rows without a label, on which --negate holds a model to its old answers (docs/method.md).

The contrast sets are pairs of nearly equal sentences, and plain rows are not. So holding a model on
plain rows alone leaves it free to learn that under a negation any small edit is entailed. These
rows are small edits too, but of any negated sentence, where the rules cannot know the label.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from data_prep.contrast.narrowing import in_any_order
from data_prep.contrast.negated_pairs import NegationRow, tidy
from data_prep.negation.cues import CUE, count_cues
from data_prep.negation.lexicon import FUNCTION_WORDS, Word, is_adverb, split_words
from data_prep.negation.negator import opposite
from data_prep.negation.sentences import split_sentences
from data_prep.sources.pairs import Pair

LONGEST = 200  # characters; a longer sentence would cost more, and teach no more
EDITS = {"swap": 5, "or": 3, "and": 1, "nor": 1}  # These are weights.
DROPPED_SHARE = 0.25  # This share of the pairs with one more item have it in the premise.
ROUNDS = 3  # A sentence is edited at most this many times.

Alternatives = dict[tuple[str, str], list[str]]


def sentences_of(pair: Pair) -> list[str]:
    return [*split_sentences(tidy(pair.premise)), tidy(pair.hypothesis)]


def negated_sentences(pairs: Iterable[Pair]) -> list[str]:
    """The pairs' sentences that have a cue, or that the negator can give one."""
    sentences = []
    for pair in pairs:
        for sentence in sentences_of(pair):
            if len(sentence) <= LONGEST:
                sentences.append(sentence if count_cues(sentence) else opposite(sentence))
    return list(dict.fromkeys(filter(None, sentences)))


def small_edits(pairs: Sequence[Pair], rng: Random) -> Iterator[NegationRow]:
    """Swap a word after the cue for one that fits its place, or join such a word to it."""
    sentences = negated_sentences(pairs)
    alternatives: Alternatives = defaultdict(list)
    for sentence in sentences:
        for word in filter(_is_content_word, split_words(sentence)):
            alternatives[_place(word)].append(word.written)

    for sentence in ROUNDS * rng.sample(sentences, len(sentences)):
        cue = CUE.search(sentence)
        words = [word for word in split_words(sentence) if cue and word.start >= cue.end()]
        words = list(filter(_is_content_word, words))
        if not words:
            continue
        word = rng.choice(words)
        other = rng.choice(alternatives[_place(word)])
        if other.lower() in sentence.lower():
            continue
        [edit] = rng.choices(list(EDITS), list(EDITS.values()))
        text = other if edit == "swap" else f" {edit} ".join(in_any_order(word.written, other, rng))
        edited = sentence[: word.start] + text + sentence[word.end :]
        if rng.random() < DROPPED_SHARE:
            yield NegationRow(edited, sentence, kind="small edit")
        else:
            yield NegationRow(sentence, edited, kind="small edit")


def _is_content_word(word: Word) -> bool:
    is_grammar = word.lower() in FUNCTION_WORDS or count_cues(word) or is_adverb(word)
    return word.written.isalnum() and not is_grammar


def _place(word: Word) -> tuple[str, str]:
    """Words of one form that follow the same small word are likely to be of one kind."""
    before = word.before if word.before in FUNCTION_WORDS or word.before == "not" else ""
    if word.isdecimal():
        return "", f"{len(word)} digits"
    ending = re.search(r"(ing|ed|s)?$", word)
    return before, "name" if word.istitle() and word.start else str(ending and ending[0])


def negated_pairs(pairs: Iterable[Pair], rng: Random) -> Iterator[NegationRow]:
    """A pair with its premise negated. The rules can at most rule out a label for that."""
    for pair in pairs:
        premise = opposite(tidy(pair.premise))
        hypothesis = rng.choice([pair.hypothesis, opposite(tidy(pair.hypothesis))])
        if premise and hypothesis:
            yield NegationRow(premise, hypothesis, kind="negated pair", source=pair)
