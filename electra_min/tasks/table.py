"""The table of tasks. To add one, write a reader that gives `Item`s, and enter it here."""

from functools import partial

from data_prep.sources import condaqa, nlu
from data_prep.sources.afin import read_afin
from data_prep.sources.pairs import NLI_TASKS, read_pairs
from electra_min.checkpoint.backbone import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.tasks.objectives import MultipleChoice, Regression
from electra_min.tasks.task import Task

# The reader is that of Rezaei and Blanco's poster, and the other settings are ours.
POSTER = {"model": "FacebookAI/roberta-large", "lr": 1e-5, "batch_size": 16}
T5_HB = {"model": "google/flan-t5-base", "lr": 3e-4, "batch_size": 16, "max_length": 80}
T5_TASKS = ("afin", "large-afin")  # These two train the T5 that writes interpretations.

_TASKS = [
    # These are the three NLI tasks of Bhattarai and Erk: rte, mnli and snli.
    *(
        Task(name, partial(read_pairs, labels=nli.labels), nli.labels, nli.train, nli.dev)
        for name, nli in NLI_TASKS.items()
    ),
    Task(
        "condaqa",
        condaqa.read_condaqa,
        condaqa.LABELS,
        train=("condaqa_train", "train"),
        dev=("condaqa_dev", "dev"),
        test=("condaqa_test", "test"),
        defaults={**POSTER, "max_length": 384},
    ),
    Task(
        "commonsenseqa",
        nlu.read_commonsenseqa,
        nlu.LETTERS,
        train=("train_rand_split", "train"),
        dev=("dev_rand_split", "dev"),
        objective=MultipleChoice,
        head=CHOICE_HEAD,
        defaults=POSTER,
    ),
    Task("qnli", nlu.read_qnli, nlu.QNLI_LABELS, defaults=POSTER),
    Task("wic", nlu.read_wic, nlu.TRUTH, dev=("val", "dev"), defaults=POSTER),
    Task("wsc", nlu.read_wsc, nlu.TRUTH, dev=("val", "dev"), defaults=POSTER),
    Task("stsb", nlu.read_stsb, (), objective=Regression, head=SIMILARITY_HEAD, defaults=POSTER),
    Task("afin", read_afin, (), test=("test",), defaults=T5_HB),
    Task(
        "large-afin",
        read_afin,
        (),
        train=("large-afin", "train"),
        dev=("afin/dev",),
        test=("afin/test",),
        defaults=T5_HB,
    ),
]
TASKS = {task.name: task for task in _TASKS}
