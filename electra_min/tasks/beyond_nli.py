"""The tasks of Rezaei and Blanco's poster. To add one, write a reader that gives `Item`s."""

from data_prep.sources import condaqa, nlu
from data_prep.sources.afin import read_afin
from electra_min.checkpoint.backbone import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.tasks.objectives import MultipleChoice, Regression
from electra_min.tasks.task import Task

# The models are the poster's, and the other settings are ours.
ROBERTA = {"model": "FacebookAI/roberta-large", "lr": 1e-5, "batch_size": 16}
T5 = {"model": "google/flan-t5-base", "lr": 3e-4, "batch_size": 16, "max_length": 80}

BEYOND_NLI = [
    Task(
        "condaqa",
        condaqa.read_condaqa,
        condaqa.LABELS,
        train=("condaqa_train", "train"),
        dev=("condaqa_dev", "dev"),
        test=("condaqa_test", "test"),
        defaults={**ROBERTA, "max_length": 384},
    ),
    Task(
        "commonsenseqa",
        nlu.read_commonsenseqa,
        nlu.LETTERS,
        train=("train_rand_split", "train"),
        dev=("dev_rand_split", "dev"),
        objective=MultipleChoice,
        head=CHOICE_HEAD,
        defaults=ROBERTA,
    ),
    Task("qnli", nlu.read_qnli, nlu.QNLI_LABELS, defaults=ROBERTA),
    Task("wic", nlu.read_wic, nlu.TRUTH, dev=("val", "dev"), defaults=ROBERTA),
    Task("wsc", nlu.read_wsc, nlu.TRUTH, dev=("val", "dev"), defaults=ROBERTA),
    Task(
        "stsb",
        nlu.read_stsb,
        (),
        objective=Regression,
        head=SIMILARITY_HEAD,
        defaults=ROBERTA,
    ),
    Task("afin", read_afin, (), test=("test",), defaults=T5),
    Task(
        "large-afin",
        read_afin,
        (),
        train=("large-afin", "train"),
        dev=("afin/dev",),
        test=("afin/test",),
        defaults=T5,
    ),
]
