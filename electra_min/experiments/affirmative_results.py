"""What the runs of one comparison answered, on a set or on a part of it."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.sources.reading import read_json_rows
from electra_min.evaluation.audit import Answers, gains
from electra_min.experiments.affirmative_study import Comparison
from electra_min.experiments.results import Scores, Share, answers_from
from electra_min.tasks.table import TASKS

PARTS = {"all": None, "with negation": True, "without negation": False}


class Compared:
    """Sets go by their place: 0 is the dev or test set, and 1 the negated one."""

    def __init__(self, comparison: Comparison, records: Mapping[str, Any]) -> None:
        self.task, self.titles, self.seeds = (
            comparison.task,
            list(comparison.runs),
            len(comparison.scorings),
        )
        self.trained = records[comparison.runs[self.titles[0]][0].name]["result"]
        self._results = [records[step.name]["result"] for step in comparison.scorings]
        self.sets = list(self._results[0]["sets"])
        titles = {step.name: title for title, steps in comparison.runs.items() for step in steps}
        self._answers: dict[tuple[str, int, str], list[Answers]] = defaultdict(list)
        for step in comparison.scorings:
            rows = defaultdict(list)
            for _, row in read_json_rows(step.flags["predictions"]):
                rows[titles[Path(row["model"]).name], self.sets.index(row["set"])].append(row)
            for (title, place), some in rows.items():
                whole, cued = (
                    answers_from(some, TASKS[self.task].labels),
                    np.array([row["has_cue"] for row in some]),
                )
                for part, wanted in PARTS.items():
                    if wanted is None or wanted in cued:
                        self._answers[title, place, part] += [
                            whole if wanted is None else whole.only(cued == wanted)
                        ]

    @property
    def parts(self) -> list[str]:
        return [part for part in PARTS if (self.titles[0], 0, part) in self._answers]

    def scores(self, title: str, place: int = 0, part: str = "all") -> list[Scores]:
        """What `evaluate.py` said, for each seed."""
        models = (
            [result, *result["compared"]][self.titles.index(title)] for result in self._results
        )
        whole = [model["sets"][self.sets[place]] for model in models]
        return whole if part == "all" else [scores[part.replace(" ", "_")] for scores in whole]

    def mean(self, title: str, measure: str, place: int = 0, part: str = "all") -> Share | None:
        values = [scores[measure] for scores in self.scores(title, place, part)]
        return None if None in values else Share.over_seeds(values)

    def majority(self, place: int = 0, part: str = "all") -> Share | None:
        found = self.scores(self.titles[0], place, part)[0].get("majority")
        return None if found is None else Share(found)

    def gain(
        self, title: str, measure: str, place: int = 0, part: str = "all", over: str = ""
    ) -> Share | None:
        """The mean over seeds of a paired difference: from the first model, unless it is `over` another."""
        if (over := over or self.titles[0]) == title:
            return None
        found = gains(
            list(
                zip(
                    self._answers[over, place, part], self._answers[title, place, part], strict=True
                )
            )
        )
        return Share(**found[measure]) if found[measure] else None

    def above_chance(self, title: str) -> bool:
        """In every seed, and with the whole of its interval: above the majority rate, or a correlation above 0."""
        measure = "accuracy" if TASKS[self.task].labels else "spearman"
        return all(
            scores["intervals"][measure][0] > scores.get("majority", 0)
            for scores in self.scores(title)
        )
