"""The tasks that --task names: NLI's, those of Rezaei and Blanco's poster, and SST-2."""

from data_prep.sources import nlu
from data_prep.sources.pairs import TWO_WAY
from electra_min.checkpoint.backbone import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.tasks.objectives import MultipleChoice, Regression
from electra_min.tasks.task import NLI, Task

# The models are the poster's, and the other settings are ours.
ROBERTA = {"model": "FacebookAI/roberta-large", "lr": 1e-5, "batch_size": 16}
T5 = {"model": "google/flan-t5-base", "lr": 3e-4, "batch_size": 16}

BEYOND_NLI = [
    Task("condaqa", nlu.read_condaqa, nlu.CONDAQA_LABELS, defaults=ROBERTA),
    Task(
        "commonsenseqa", nlu.read_commonsenseqa, nlu.LETTERS, MultipleChoice, CHOICE_HEAD, ROBERTA
    ),
    Task("qnli", nlu.read_qnli, TWO_WAY, defaults=ROBERTA),
    Task("wic", nlu.read_wic, nlu.TRUTH, defaults=ROBERTA),
    Task("wsc", nlu.read_wsc, nlu.TRUTH, defaults=ROBERTA),
    Task("stsb", nlu.read_stsb, (), Regression, SIMILARITY_HEAD, ROBERTA),
    Task("sst2", nlu.read_sst2, nlu.SENTIMENTS),
    Task("afin", nlu.read_afin, (), defaults=T5),
    Task("large-afin", nlu.read_afin, (), defaults=T5),
]
TASKS = {task.name: task for task in NLI + BEYOND_NLI}
T5_TASKS = ("afin", "large-afin")  # These two train a T5 for the second paper, and no encoder.
