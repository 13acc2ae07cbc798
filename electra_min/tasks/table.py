"""The tasks that --task names: NLI's, those of Rezaei and Blanco's poster, and SST-2.

To add one, write a reader as in `data_prep/sources/nlu.py`, and list a `Task` here. Its `train` and
`dev` files lie in the folder of its name.
"""

from collections.abc import Callable
from typing import Any

from data_prep.sources import nlu
from data_prep.sources.pairs import TWO_WAY, Labels, PairFile
from electra_min.checkpoint.backbone import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.tasks.objectives import MultipleChoice, Regression
from electra_min.tasks.task import NLI, Task

# The models are the poster's, and the other settings are ours.
ROBERTA = {"model": "FacebookAI/roberta-large", "lr": 1e-5, "batch_size": 16}
T5 = {"model": "google/flan-t5-base", "lr": 3e-4, "batch_size": 16}


def _poster(name: str, read: Callable[..., PairFile], labels: Labels, **others: Any) -> Task:
    """A task in a format of its own. One that `nlu.COLUMNS` lacks is nested JSON."""
    return Task(name, read, labels, defaults=ROBERTA, columns=nlu.COLUMNS.get(name, {}), **others)


BEYOND_NLI = [
    _poster("condaqa", nlu.read_condaqa, nlu.CONDAQA_LABELS),
    _poster(
        "commonsenseqa",
        nlu.read_commonsenseqa,
        nlu.LETTERS,
        objective=MultipleChoice,
        outputs=CHOICE_HEAD,
    ),
    _poster("qnli", nlu.read_qnli, TWO_WAY),
    _poster("wic", nlu.read_wic, nlu.TRUTH),
    _poster("wsc", nlu.read_wsc, nlu.TRUTH),
    _poster("stsb", nlu.read_stsb, (), objective=Regression, outputs=SIMILARITY_HEAD),
    Task("sst2", nlu.read_sst2, nlu.SENTIMENTS, numbers_labels=True),
    Task("afin", nlu.read_afin, (), defaults=T5),
    Task("large-afin", nlu.read_afin, (), defaults=T5),
]
TASKS = {task.name: task for task in NLI + BEYOND_NLI}
T5_TASKS = ("afin", "large-afin")  # These two train a T5 for the second paper, and no encoder.
