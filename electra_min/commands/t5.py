"""What `finetune.py` and `evaluate.py` do for afin and large-afin, the tasks of T5-HB."""

from dataclasses import replace

from data_prep.files.console import InputError
from electra_min.affirmative.runner import refuse_fp16
from electra_min.affirmative.t5_hb import train_t5_hb
from electra_min.cli import Command
from electra_min.commands.checks import (
    check_finetune_flags,
)
from electra_min.processes import rank_zero_first
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.tasks.table import TASKS
from electra_min.training.run import Run


def train(config: FinetuneConfig) -> Finetuning:
    check_finetune_flags(config)
    refuse_fp16(config)
    if config.compile:
        raise InputError("--compile is for the encoders. T5 runs without it.")
    run = Run(config)
    data = read_task_data(config)
    if config.blend:
        with rank_zero_first():
            afin = TASKS["afin"].read_split("train", config.sources)
        files = {**data.files, "blended file": afin.path}
        data = replace(data, train=data.train + afin.pairs, files=files)
    result = train_t5_hb(data, run)
    return Finetuning.of(run, len(data.train), result)


TRAIN = Command(__doc__, FinetuneConfig, train, Finetuning.show)
