"""The two kinds of rows of --data balanced. In neither does "not" say anything about the label.

Each fact has four forms. Expanded LAMA lacks the last one: none of its negated sentences is true.

    Ravel was born in France.          Ravel was born in [[Peru]].
    Ravel was not born in [[France]].  Ravel was not born in Peru.

The contrast sets are written as running text.

    Tom did not feed a dog. Thus, Tom did not feed a poodle.
    Tom did not feed a poodle. Thus, Tom did not feed a [[dog]].
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import TypeVar

from data_prep.contrast.negated_pairs import tidy
from data_prep.contrast.split import draw_sets
from data_prep.contrast.vocabulary import PHRASES
from data_prep.examples import Dropped, Example, Fact, Span
from data_prep.expanded_lama import group_of
from data_prep.files.console import InputError
from data_prep.files.storage import fingerprint
from data_prep.negation.alignment import replaced_spans
from data_prep.negation.connectors import connect
from data_prep.negation.lexicon import WORDS, uncapitalize
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir, stable_hash
from data_prep.shortcut import cue_bag
from data_prep.sources.catalog import split_path
from data_prep.sources.corpora import read_corpus
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.pairs import ENTAILMENT, KindedPair, matching_key, read_pairs

# A model can tell a true sentence from a false one only if it knows the fact. So we take few facts,
# and write each several times, with a new wrong answer each time.
REPEATS = 20
# Until the model knows a fact, its negated rows push the opposite way, so they get fewer repeats.
NEGATED_REPEATS = 8
ANSWERS = 10  # A relation keeps only its commonest answers, so that each has several facts.
# This share of the facts is never negated in training. Their negations are the test.
AFFIRMATIVE_ONLY = 0.3
# In an easy fact the subject gives the answer away: "Honda Civic is produced by Honda". These teach
# a model to hold the answer against the subject at all. Without them it stays at chance for long,
# since no word on its own tells it anything. They are added to the others, and are never tested.
EASY_SHARE = 0.2
AFFIRMATIVE = "fact-affirmative"
NEGATED = "fact-negated"

NATURAL_SHARE = 0.1  # At most this share of the sets comes from natural sentences.
TEST_SETS = 0.05  # There are this many held-out sets for each one to train on.
# These lose their capital after a connector. Any other first word of a hypothesis is a name.
_COMMON_WORDS = {*WORDS.sentence_openers, *PHRASES["openers"]}
_WORD = re.compile(r"[\w']+")

Relations = dict[str, list[Fact]]  # The facts of each relation.
T = TypeVar("T")


def build_balanced_facts(
    facts: Iterable[tuple[str, Fact]], count: int, seed: int, dropped: Dropped
) -> Iterator[Example]:
    """The rows of `count` facts, and of some easy ones. `facts` yields (relation, fact)."""
    rng = Random(f"{seed} facts")
    hard, easy = usable_facts(facts, seed, dropped)
    if count and not hard:
        raise InputError(
            'Found no usable facts. --data balanced needs relations whose "type" is 1-1 or N-1.'
        )
    for relation in equal_shares(easy, round(EASY_SHARE * count)):
        yield from repeated(relation, NEGATED_REPEATS, rng)

    hard = {name: with_common_answers(relation) for name, relation in hard.items()}
    for relation in equal_shares(hard, count):
        rng.shuffle(relation)
        cut = round(AFFIRMATIVE_ONLY * len(relation))
        affirmative_only = relation[:cut]
        yield from repeated(relation[cut:], NEGATED_REPEATS, rng)
        yield from repeated(affirmative_only, 0, rng)
        # The test has all four forms. The affirmative ones, which training has too, are a control:
        # they show whether the model knows the fact at all.
        for fact, wrong_answer in swap_answers(affirmative_only, rng):
            yield from four_forms(fact, wrong_answer, held_out=True)


def repeated(relation: list[Fact], negated_repeats: int, rng: Random) -> Iterator[Example]:
    for repeat in range(REPEATS):
        for fact, wrong_answer in swap_answers(relation, rng):
            rows = four_forms(fact, wrong_answer)
            yield from rows if repeat < negated_repeats else rows[:2]


def four_forms(fact: Fact, wrong_answer: str, held_out: bool = False) -> list[Example]:
    """The two affirmative forms, and then the two negated ones."""
    group = group_of(fact)
    rows = []
    for statement, source, is_true in (
        (fact.affirmative, AFFIRMATIVE, True),
        (fact.affirmative.with_answer(wrong_answer), AFFIRMATIVE, False),
        (fact.negated, NEGATED, False),
        (fact.negated.with_answer(wrong_answer), NEGATED, True),
    ):
        replaced = () if is_true else (statement.answer,)
        rows.append(Example(statement.text, source, group, replaced, held_out=held_out))
    return rows


def swap_answers(facts: list[Fact], rng: Random) -> Iterator[tuple[Fact, str]]:
    """Pair off facts that have different answers, and give each the other's as its wrong one.

    Every answer is then wrong exactly as often as it is right, so it does not tell the label
    either. A fact that finds no partner is left out this time.
    """
    waiting: list[Fact] = []  # These all have the same answer.
    for fact in rng.sample(facts, len(facts)):
        if waiting and waiting[-1].affirmative.word != fact.affirmative.word:
            partner = waiting.pop()
            yield fact, partner.affirmative.word
            yield partner, fact.affirmative.word
        else:
            waiting.append(fact)


def usable_facts(
    facts: Iterable[tuple[str, Fact]], seed: int, dropped: Dropped
) -> tuple[Relations, Relations]:
    """The hard facts and the easy ones, in a random order."""
    by_question = defaultdict(set)
    relation_of = {}  # Two relations may have one template, and a sentence must count only once.
    for relation, fact in facts:
        question = fact.affirmative.with_answer("").text
        by_question[question].add(fact)
        relation_of[question] = relation

    hard = defaultdict(list)
    easy = defaultdict(list)
    for question in sorted(by_question, key=lambda question: stable_hash(seed, question)):
        relation = relation_of[question]
        fact, *others = by_question[question]
        if others:
            dropped["fact whose subject has several answers"] += 1 + len(others)
        elif fact.affirmative.word.lower() in question.lower():
            easy[relation].append(fact)
        else:
            hard[relation].append(fact)
    return hard, easy


def with_common_answers(relation: list[Fact]) -> list[Fact]:
    """The facts that have one of the relation's commonest answers. The answers take turns."""
    by_answer = defaultdict(list)
    for fact in relation:
        by_answer[fact.affirmative.word].append(fact)
    return list(_in_turns(sorted(by_answer.values(), key=len, reverse=True)[:ANSWERS]))


def equal_shares(relations: Relations, count: int) -> list[list[Fact]]:
    """The first facts of each relation, `count` in all. The others make up for a short one."""
    names = _in_turns([name] * len(facts) for name, facts in relations.items())
    shares = Counter(islice(names, count))
    return [relations[name][:share] for name, share in shares.items()]


def _in_turns(groups: Iterable[list[T]]) -> Iterator[T]:
    """The first of each group, then the second of each, and so on."""
    return filter(None, chain(*zip_longest(*groups)))


def natural_sentences(corpus: Path | None, data_dir: Path) -> tuple[list[Path], Iterator[str]]:
    """The files that the sentences come from, and a lazy stream of them.

    They are the user's corpus, or else the training sentences of SNLI and MNLI, which are short.
    """
    if corpus:
        paragraphs = (text for document in read_corpus(corpus) for text in document.paragraphs)
        return [corpus], chain.from_iterable(map(split_sentences, paragraphs))

    trains = {task: split_path(task, "train", data_dir) for task in ("snli", "mnli")}

    def stream() -> Iterator[str]:
        for task, path in trains.items():
            # The negated test sets are edits of training pairs, so those pairs are spared.
            spared: set[str] = set()
            for triplet in read_triplets(task, data_dir):
                spared.update(matching_key(*triplet.affirmative))
            for pair in read_pairs(path).pairs:
                if spared.isdisjoint(pair.key):
                    yield from (pair.premise, pair.hypothesis)

    return [*trains.values(), *(negated_path(task, data_dir) for task in trains)], stream()


def build_contrast_rows(
    sentences: Iterable[str], size: int, seed: int, dropped: Dropped
) -> Iterator[Example]:
    """About `size` sets of two rows to train on, and some more that are held out."""
    rng = Random(f"{seed} contrasts")
    sample = Reservoir[str](size, seed)
    for sentence in sentences:
        sample.offer(sentence, tidy(sentence))

    for held_out, count in ((False, size), (True, round(TEST_SETS * size))):
        rows = []
        for pair, sentence in draw_sets(list(sample), count, NATURAL_SHARE, seed, held_out):
            rows.append(as_running_text(pair, sentence, held_out, rng))
        yield from balance_cues(rows, rng, dropped)


def as_running_text(pair: KindedPair, sentence: str, held_out: bool, rng: Random) -> Example:
    replaced = () if pair.label == ENTAILMENT else (breaking_word(pair),)
    hypothesis = uncapitalize(pair.hypothesis, _COMMON_WORDS)
    text, spans = connect((pair.premise, ()), (hypothesis, replaced), True, rng)
    source = "contrast-" + re.sub(r"\W+", "-", pair.kind)
    return Example(text, source, f"contrast:{fingerprint(sentence)[:12]}", spans, held_out=held_out)


def breaking_word(pair: KindedPair) -> Span:
    """The hypothesis's last new word. If it only drops words, the paper's alignment blames one."""
    known = {*_WORD.findall(pair.premise.lower()), "a", "an", "that"}
    words = list(_WORD.finditer(pair.hypothesis))
    new = [word.span() for word in words if word[0].lower() not in known]
    blamed = new or replaced_spans(pair.hypothesis, pair.premise)
    return blamed[-1] if blamed else words[-1].span()


def balance_cues(rows: list[Example], rng: Random, dropped: Dropped) -> list[Example]:
    """Of the rows that have the same cues, keep as many true ones as false ones."""
    by_cues = defaultdict(list)
    for row in rng.sample(rows, len(rows)):
        by_cues[cue_bag(row.text)].append(row)
    kept: list[Example] = []
    for members in by_cues.values():
        true_rows = [row for row in members if not row.is_false]
        false_rows = [row for row in members if row.is_false]
        kept += chain(*zip(true_rows, false_rows))
    if len(kept) < len(rows):
        dropped["contrast pair that would let its cues tell the label"] += len(rows) - len(kept)
    return kept
