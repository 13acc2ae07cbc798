"""The table of the tasks that --task names."""

from functools import partial

from data_prep.sources.pairs import NLI_TASKS, read_pairs
from electra_min.tasks.beyond_nli import BEYOND_NLI
from electra_min.tasks.task import Task

T5_TASKS = ("afin", "large-afin")  # These two train a T5 for the second paper, and no encoder.

# RTE's labels are entailment and not_entailment. MNLI's and SNLI's are entailment, neutral and
# contradiction. A fresh head has its outputs in that order, so entailment is 0. Each reader gives
# `Pair`s, which have a premise, a hypothesis and a label's name.
_NLI = [
    Task(name, partial(read_pairs, labels=labels), labels) for name, labels in NLI_TASKS.items()
]
TASKS = {task.name: task for task in _NLI + BEYOND_NLI}
