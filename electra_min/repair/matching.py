"""--negate for an embedder or a reranker: its rows and its two losses (docs/method.md)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from data_prep.contrast.written import Item, paraphrases, read_items
from data_prep.examples import Counts
from data_prep.files.console import InputError, say
from data_prep.files.storage import fingerprint
from data_prep.sources import queries
from data_prep.sources.catalog import split_path
from data_prep.sources.pairs import Labels, Pair, Query
from data_prep.sources.queries import RIGHT, WRONG, is_for_selection, query_of
from electra_min.checkpoint.matchers import MatcherFiles
from electra_min.inference.logits import predict
from electra_min.model.embedder import Embedder
from electra_min.processes import rank_zero_first
from electra_min.repair import held_searches
from electra_min.repair.objective import Repair
from electra_min.repair.rows import ORDINARY_TEXT, ROWS_HASH
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, sample
from electra_min.tasks.matching import MOST_INPUTS, Comparison, Matching, comparison_of
from electra_min.tasks.objectives import separate
from electra_min.tasks.own_files import cautions_on_copies
from electra_min.training.batching import Batch, Rows
from electra_min.training.devices import Hardware
from electra_min.training.gpu import width_step_on
from electra_min.training.objectives import Losses

# For each item of the corpus, so many rows are held. The last two kinds are for a reranker.
ORDINARY_PER_ITEM = 0.4
CLAIMS_PER_ITEM = 0.15
STRANGERS_PER_ITEM = 0.35
COSINE_SCALE = 20  # This makes a difference of cosines a logit.
VECTOR_WEIGHT = 10
SCORE_WEIGHT = 0.1
NEVIR_REPEATS = 2


class Ordering(Repair):
    """A row either compares right pairs with wrong ones, or holds the model to its old outputs."""

    def logits(self, batch: Batch) -> Tensor:
        """(B, MOST_INPUTS, D) vectors, or scores with D = 1. An input that a row lacks has 0."""
        step = width_step_on(batch["ids"].device)
        inputs = separate(batch, "choice", step, getattr(self.model, "longest", 0))
        is_there = inputs["mask"].any(-1)
        outputs = super().logits({name: column[is_there] for name, column in inputs.items()})
        by_row = outputs.new_zeros(len(is_there), MOST_INPUTS, outputs.shape[1])
        return by_row.index_put(is_there.nonzero(as_tuple=True), outputs)

    def forward(self, batch: Batch) -> Losses:
        outputs = self.logits(batch)
        old = batch["old_outputs"]
        is_held = (batch["relevance"] >= 0).flatten(1).all(1)  # Such a row has no wrong pair.
        distances = (outputs - old).square().sum(-1)  # (B, MOST_INPUTS)
        if isinstance(self.model, Embedder):
            vectors = F.normalize(outputs, dim=-1)
            with torch.autocast(vectors.device.type, enabled=False):
                scores = COSINE_SCALE * vectors @ vectors.mT  # (B, MOST_INPUTS, MOST_INPUTS)
            distances = VECTOR_WEIGHT * distances / old.square().sum(-1).clamp(min=1e-6)
        else:
            scores = outputs.mT.expand_as(batch["relevance"])
            distances = SCORE_WEIGHT * distances

        # Each right pair meets each wrong pair, with the logistic loss of RankNet (Burges 2005).
        scores = scores.flatten(1)
        relevance = batch["relevance"].flatten(1)
        leads = scores[:, :, None] - scores[:, None, :]
        is_compared = (relevance[:, :, None] > 0) & (relevance[:, None, :] < 0)
        summed = (F.softplus(-leads) * is_compared).sum((1, 2))
        order = summed / is_compared.sum((1, 2)).clamp(min=1)
        return {"order": order.sum(), "hold": distances[is_held].sum()}

    def counts(self, batch: Batch) -> Counts:
        return {"order": len(batch["ids"])}

    def with_targets(
        self, rows: Rows, pairs: Sequence[Pair], labels: Labels, hardware: Hardware
    ) -> Rows:
        is_held = np.asarray(rows.per_row["relevance"].min((1, 2)) >= 0)
        old = torch.stack(predict(self, rows.select(is_held), hardware)).numpy()
        old_outputs = np.zeros((len(rows), *old.shape[1:]), dtype=old.dtype)
        old_outputs[is_held] = old
        return replace(rows, per_row={**rows.per_row, "old_outputs": old_outputs})


def read_for_matcher(config: FinetuneConfig, matcher: MatcherFiles) -> TaskData:
    """The user's rows, the corpus, for a reranker NevIR's training rows, and the held rows."""
    rng = Random(config.seed)
    files = {}
    own_rows: list[Comparison] = []
    own: list[Query] = []
    dev: list[Query] = []
    if config.train:
        files["training file"] = config.train
        own, _ = queries.read_own_pairs(config.train, config.reader, optional="label")
        own_rows = _own_rows(own, config.train)
    if config.dev:
        files["dev file"] = config.dev
        dev, _ = queries.read_own_pairs(config.dev, config.reader)

    items = sample(read_items("train"), config.max_rows, config.seed)
    ordered = []
    for item in items:
        ordered.append(_search(item, rng))
        if matcher.is_embedder:
            ordered.append(comparison_of(*paraphrases(item)))
    with rank_zero_first():
        wikiqa = split_path("wikiqa", "train", config.sources)
        files[ORDINARY_TEXT] = wikiqa
        if not matcher.is_embedder:
            files["NevIR"] = split_path("nevir", "train", config.sources)
            nevir = sample(list(_nevir_rows(files["NevIR"])), config.max_rows, config.seed)
            ordered += NEVIR_REPEATS * nevir

    def some(rows: list[Comparison], per_item: float) -> list[Comparison]:
        return sample(rows, 1 + int(per_item * len(items)), config.seed)

    ordinary = list(held_searches.questions(wikiqa))
    held = some(ordinary, ORDINARY_PER_ITEM)
    if not matcher.is_embedder:
        held = held + some(held_searches.claims(wikiqa, rng), CLAIMS_PER_ITEM)
        every_kind = ordered + ordinary[::3] + held_searches.claims(wikiqa, rng)
        held = held + some(held_searches.strangers(every_kind), STRANGERS_PER_ITEM)
    made = own_rows + ordered
    say(f"--negate makes {len(made):,} rows with {len(items):,} items, and holds {len(held):,}")

    rows: list[Pair] = [*made, *held]
    task = Matching(objective=Ordering, outputs=matcher.labels, matcher=matcher)
    cautions = cautions_on_copies(own, dev)
    return TaskData(task, rows, [], files, 0, cautions, {ROWS_HASH: fingerprint(repr(rows))})


def _search(item: Item, rng: Random) -> Comparison:
    """Both queries, with one of the two wordings of each side."""
    wordings = [(item.negated, item.opposite), (item.paraphrase, item.opposite_paraphrase)]
    text, opposite = map(item.in_passage, rng.choice(wordings))
    first = query_of(item.query, [text], [opposite])
    return comparison_of(first, query_of(item.opposite_query, [opposite], [text]))


def _nevir_rows(path: Path) -> Iterator[Comparison]:
    rows = queries.read_nevir(path)
    for first, second in zip(rows[::2], rows[1::2]):
        if not is_for_selection(first):
            yield comparison_of(first, second)


def _own_rows(pairs: list[Query], path: Path) -> list[Comparison]:
    """A pair meets one of the other label, of its own query if it can. One with none is held."""
    rows = [comparison_of(pair) for pair in pairs if not pair.label]
    sides = defaultdict(list)
    for pair in pairs:
        if pair.label == WRONG:
            pair = replace(pair, right=(), wrong=pair.right)
        sides[pair.label].append(pair)
        sides[f"{pair.label} {pair.premise}"].append(pair)
    if bool(sides[RIGHT]) != bool(sides[WRONG]):
        raise InputError(f"{path} has only one label, so it cannot show which text is better.")

    rivals = {key: cycle(side) for key, side in sides.items() if side}
    for label, other in ((RIGHT, WRONG), (WRONG, RIGHT)):
        for pair in sides[label]:
            rival = next(rivals.get(f"{other} {pair.premise}", rivals[other]))
            rows.append(comparison_of(pair, rival))
    return rows
