"""The contrast sets of --data balanced, as running text.

Tom did not feed a dog. Thus, Tom did not feed a poodle.
Tom did not feed a poodle. Thus, Tom did not feed a [[dog]].
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from random import Random

from data_prep.contrast.clauses import COMMON_WORDS
from data_prep.contrast.split import SENTENCES_PER_SET, draw_sets, sentence_pools, unseen_words
from data_prep.examples import Dropped, Example, Span
from data_prep.files.storage import fingerprint
from data_prep.negation.alignment import replaced_spans
from data_prep.negation.connectors import connect
from data_prep.negation.lexicon import uncapitalize
from data_prep.negation.sentences import split_sentences
from data_prep.sampling import Reservoir
from data_prep.shortcut import cue_bag
from data_prep.sources.catalog import split_path
from data_prep.sources.corpora import read_corpus
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.pairs import ENTAILMENT, KindedPair, matching_key, read_pairs

# Of the sets, these shares are made from made-up sentences, from natural ones that can be taken
# apart, and from natural ones that are kept whole.
SHARES = (0.65, 0.28, 0.07)
TEST_SETS = 0.05  # There are this many held-out sets for each one to train on.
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
    pools = sentence_pools(list(sample), size, rng)

    for held_out, count in ((False, size), (True, round(TEST_SETS * size))):
        counts = [round(share * count) for share in SHARES]
        rows = []
        for pair, sentence in draw_sets(pools, counts, unseen, held_out, rng):
            rows.append(as_running_text(pair, sentence, held_out, rng))
        yield from balance_cues(rows, rng, dropped)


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
