"""The contrast sets of --data balanced, as running text.

    Tom did not feed a dog. Thus, Tom did not feed a poodle.
    Tom did not feed a poodle. Thus, Tom did not feed a [[dog]].

Each held-out row comes from a sentence, and has a wording and a noun or adjective, that no contrast
row in training has. The other side of its pair may have a wording that was trained on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from random import Random

from data_prep.contrast.clauses import COMMON_WORDS, parse, whole_sentence_slots
from data_prep.contrast.constructions import FOR_TESTING, FOR_TRAINING
from data_prep.contrast.made_up import made_up_sentence
from data_prep.contrast.sets import contrast_set
from data_prep.contrast.vocabulary import KINDS, NOUN_OF, OPPOSITES
from data_prep.examples import Dropped, Example
from data_prep.negation.alignment import replaced_spans
from data_prep.negation.connectors import connect
from data_prep.negation.fact import Span
from data_prep.negation.lexicon import uncapitalize
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir, stable_hash
from data_prep.shortcut import cue_bag
from data_prep.sources.catalog import split_path
from data_prep.sources.corpora import read_corpus
from data_prep.sources.files import fingerprint
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.pairs import ENTAILMENT, KindedPair, matching_key, read_pairs

# Of the sets, these shares are made from made-up sentences, from natural ones that can be taken
# apart, and from natural ones that are kept whole.
SHARES = (0.65, 0.28, 0.07)
UNSEEN_SHARE = 0.12  # This share of the groups of nouns, and of the opposites, is held out.
TEST_SETS = 0.05  # There are this many held-out sets for each one to train on.
SENTENCES_PER_SET = 4  # Few natural sentences can be taken apart, so we look at this many.
_WORD = re.compile(r"[\w']+")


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
    unseen = unseen_words(seed)
    sample = Reservoir[str](SENTENCES_PER_SET * size, seed)
    for sentence in sentences:
        sample.offer(sentence, sentence.replace(" .", "."))
    made_up = [made_up_sentence(rng) for _ in range(size)]
    clauses = [sentence for sentence in sample if parse(sentence, rng)]
    whole = [sentence for sentence in list(sample)[:size] if whole_sentence_slots(sentence)]

    for held_out, count in ((False, size), (True, round(TEST_SETS * size))):
        rows = []
        for pool, share in zip((made_up, clauses, whole), SHARES):
            # A sentence is for the test if it has an unseen word, and else for training.
            pool = [text for text in pool if bool(_table_words(text) & unseen) == held_out]
            for sentence in _draw(pool, round(share * count), rng):
                pairs = contrast_set(sentence, rng, FOR_TESTING if held_out else FOR_TRAINING)
                if all(_fits_split(pair, unseen, held_out) for pair in pairs):
                    rows += [as_running_text(pair, sentence, held_out, rng) for pair in pairs]
        yield from balance_cues(rows, rng, dropped)


def _draw(pool: Sequence[str], count: int, rng: Random) -> list[str]:
    """Each sentence once before any is used again, and none more than five times."""
    return (5 * rng.sample(pool, len(pool)))[:count]


def unseen_words(seed: int) -> set[str]:
    """A noun is held out with all its kinds, as "conifer" with "pine". So are two opposites."""
    groups = []
    for noun, kinds in KINDS.items():
        if KINDS.keys().isdisjoint(kinds):  # Its kinds must have no kinds of their own.
            groups.append([noun, *kinds])
    for (_, adjective), opposites in OPPOSITES.items():
        groups += [[adjective, other] for other in opposites.values() if adjective < other]
    unseen = set()
    for words in groups:
        if stable_hash(seed, " ".join(words)) % 100 < 100 * UNSEEN_SHARE:
            unseen.update(words)
    return unseen


_TABLE_WORDS = {form.lower(): noun for form, noun in NOUN_OF.items()}
_TABLE_WORDS.update({adjective: adjective for _, adjective in OPPOSITES})


def _table_words(text: str) -> set[str]:
    """The text's nouns, in the singular, and its adjectives that have an opposite."""
    words = re.findall(r"[a-z]+", text.lower())
    return {_TABLE_WORDS[word] for word in words if word in _TABLE_WORDS}


def _fits_split(pair: KindedPair, unseen: set[str], held_out: bool) -> bool:
    premise = _table_words(pair.premise)
    hypothesis = _table_words(pair.hypothesis)
    if not held_out:
        return unseen.isdisjoint(premise | hypothesis)
    # A test pair needs an unseen word. If it swaps two words, one of those two must be unseen.
    is_swap = premise - hypothesis and hypothesis - premise
    return not unseen.isdisjoint(premise ^ hypothesis if is_swap else premise | hypothesis)


def as_running_text(pair: KindedPair, sentence: str, held_out: bool, rng: Random) -> Example:
    replaced = () if pair.label == ENTAILMENT else (breaking_word(pair),)
    hypothesis = uncapitalize(pair.hypothesis, COMMON_WORDS)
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
