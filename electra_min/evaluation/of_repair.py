"""How --negate scores a model before and after, and the verdict that it ends on."""

from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from data_prep.contrast.held_rows import small_edits
from data_prep.contrast.negation_rows import held_out_rows
from data_prep.files.console import InputError, counted
from data_prep.sources.pairs import ENTAILMENT, Labels, Pair
from electra_min.checkpoint.matchers import MatcherFiles
from electra_min.evaluation.acceptance import Acceptance
from electra_min.evaluation.answering import match
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.changes import EXAMPLES, compare, describe, on_old_index, quote_change
from electra_min.evaluation.in_training import DevScorer
from electra_min.evaluation.query_sets import own_sets, public_set, some_units, written_sets
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.inference.matcher import Matcher
from electra_min.repair.matching import Ordering
from electra_min.repair.objective import Negation
from electra_min.repair.rows import in_labels
from electra_min.training.batching import Rows
from electra_min.training.objectives import Objective
from electra_min.training.record import RunResult, Scores

DEV = "dev"
UNLABELLED = "the other rows of dev"
EDITS = "small edits of dev's sentences"
CONTRASTS = "contrast sets whose words and wordings it was not trained on"
MOST_EDITS = 300


class RepairScorer(DevScorer):
    """The dev set may have no labels, or two where the model has three, or the reverse."""

    def prepare(self, dev: list[Pair]) -> None:
        config = self.run.config
        labelled = [pair for pair in dev if pair.label]
        others = [pair for pair in dev if labelled and not pair.label]
        contrasts = in_labels(held_out_rows(dev, config.seed), self.labels, config.neutral)
        edits = list(islice(small_edits(dev, Random(config.seed)), MOST_EDITS))
        sets = {
            CONTRASTS: replace(ScoringSet.of(contrasts), labels=self.labels),
            EDITS: replace(ScoringSet.of(edits), labels=self.labels),
            UNLABELLED: replace(ScoringSet.of(others), labels=self.labels),
            DEV: ScoringSet.of(labelled or dev).for_model(self.labels),
        }
        self.sets: dict[str, ScoringSet] = {}
        self.encoded: dict[str, Rows] = {}
        for name, scoring_set in sets.items():
            if scoring_set.cases:
                self.sets[name] = scoring_set
                self.encoded[name] = self.encode(scoring_set.pairs, scoring_set.labels)
        self.dev = self.encoded[DEV]
        self.before: dict[str, Answers] = {}
        self.last: tuple[Scores, dict[str, Answers]] | None = None

    def rows(self, pairs: list[Pair]) -> Rows:
        return self.encode(ScoringSet.of(pairs).for_model(self.labels).pairs, self.sets[DEV].labels)

    def answers(self, rows: Rows, name: str = DEV) -> Answers:
        return super().answers(rows).in_labels(self.sets[name].labels, self.labels)

    def scores(self) -> Scores:
        """The first call is before the first step. On rows without labels, its answers are gold."""
        by_set = {}
        for name, scoring_set in self.sets.items():
            answers = self.answers(self.encoded[name], name)
            if not scoring_set.is_labelled:
                answers = replace(answers, gold=self.before.get(name, answers).predicted)
            by_set[name] = answers
        self.before = self.before or by_set

        scores = {}
        if CONTRASTS in by_set:
            kinds = np.array([case.kind for case in self.sets[CONTRASTS].cases])
            for kind in np.unique(kinds):
                of_kind = by_set[CONTRASTS].only(kinds == kind)
                scores[f"contrast: {kind}"] = of_kind.scores_and_loss()
            scores["contrast: all kinds"] = by_set[CONTRASTS].scores_and_loss()
        scores[DEV] = by_set[DEV].scores_and_loss()
        self.last = (scores, by_set)
        return scores

    def verdict(self, result: RunResult) -> dict[str, list[str]] | None:
        """It is None if the run had finished before, and so has scored nothing now."""
        if not self.last:
            return None
        if self.last[0] != result.evaluation:  # --keep-best has gone back to other weights.
            self.scores()
        _, after = self.last
        verdict = {}
        for name, scoring_set in self.sets.items():
            before = self.before[name]
            if scoring_set.is_labelled:
                labels = scoring_set.labels
                verdict[name] = _against_parent(scoring_set, after[name], before, labels)
            else:
                verdict[name] = _changed_answers(scoring_set, after[name], before)
        return verdict


def _against_parent(
    scoring_set: ScoringSet, after: Answers, before: Answers, labels: Labels
) -> list[str]:
    _, sentences = compare(scoring_set, after, labels, before, "its parent")
    acceptance = Acceptance.of(after, labels)
    old = Acceptance.of(before, labels)
    changes = acceptance.changes_from(old, scoring_set) if acceptance and old else {}
    return [describe("its parent", name, change) for name, change in changes.items()] + sentences


def _changed_answers(scoring_set: ScoringSet, after: Answers, before: Answers) -> list[str]:
    """Without labels we can only count. A row that is newly entailed is the likeliest harm."""
    labels = scoring_set.labels
    changed = np.flatnonzero(after.predicted != before.predicted).tolist()
    entailed = [row for row in changed if labels[after.predicted[row]] == ENTAILMENT]
    sentences = [
        f"These have no labels. It changed its parent's answer on {len(changed):,} of "
        f"{counted(len(after.gold))}, and on {len(entailed):,} of those to entailment."
    ]
    for row in list(dict.fromkeys(entailed + changed))[:EXAMPLES]:
        sentences.append(f"Changed: {quote_change(scoring_set, row, after, labels, before)}")
    return sentences


class MatcherScorer(DevScorer):
    """It scores an embedder or a reranker on the rows to choose settings on, and on any --dev."""

    def prepare(self, dev: list[Pair]) -> None:
        config = self.run.config
        backbone, _ = self.run.models["model"]
        assert isinstance(backbone, MatcherFiles)
        self.backbone = backbone
        sets = written_sets("selection", backbone.is_embedder)
        for name in ("wikiqa",) if backbone.is_embedder else ("wikiqa", "nevir"):
            sets[f"{name}-selection"] = public_set(name, True, config.sources)
        if config.dev:
            sets.update(own_sets(config.dev, config.reader))
            if not sets[config.dev.name].is_labelled:
                raise InputError(f"{config.dev} needs labels, to be scored.")
        self.sets = {name: some_units(sets[name], config.dev_rows) for name in sets}
        self.evaluations: list[tuple[Matcher, dict[str, Answers]]] = []

    def scores(self) -> Scores:
        hardware = replace(self.run.hardware, compile=False)
        matcher = Matcher(self.backbone, hardware, self.backbone.longest, self.objective.model)
        by_set = {name: match(matcher, scoring_set) for name, scoring_set in self.sets.items()}
        self.evaluations = [*self.evaluations[:1], (matcher, by_set)]  # The first is the parent's.
        scores = {}
        for name, answers in by_set.items():
            rows, score, chance = answers.scores().values()
            name = f"{name}: {answers.main_measure}"
            scores[name] = {"rows": rows, "score": score, "chance": chance}
        return scores

    def verdict(self, result: RunResult) -> dict[str, list[str]] | None:
        if not self.evaluations:
            return None
        (parent, before), (matcher, after) = self.evaluations
        verdict = {}
        for name, scoring_set in self.sets.items():
            verdict[name] = _against_parent(scoring_set, after[name], before[name], ())
            if matcher.is_embedder:  # The parent's vectors are those that it gave before training.
                mixed = match(matcher, scoring_set, parent)
                _, sentence = on_old_index(scoring_set, mixed, before[name], after[name])
                verdict[name].append(sentence)
        return verdict


def scorer_for(objective: Objective) -> type[DevScorer]:
    if isinstance(objective, Ordering):
        return MatcherScorer
    return RepairScorer if isinstance(objective, Negation) else DevScorer
