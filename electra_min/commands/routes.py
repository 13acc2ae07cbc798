"""The scripts' ways to the second paper, whose code is imported only if a flag asks for it."""

from typing import TYPE_CHECKING, Any

from electra_min.cli import Command
from electra_min.flags import AffirmFlags, MachineConfig
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.table import T5_TASKS
from electra_min.training.record import RunRecord

if TYPE_CHECKING:
    from electra_min.affirmative.interpretations import Interpreter


def interpreter_for(
    flags: AffirmFlags, machine: MachineConfig, record: RunRecord | None = None
) -> "Interpreter | None":
    """What --affirm asks for. Where the flags are silent, it is what the run was trained with."""
    if not (flags.is_affirmed or (record and record.config(AffirmFlags).is_affirmed)):
        return None
    from electra_min.affirmative import interpretations

    return interpretations.interpreter_for(flags, machine, record)


def route_finetune(config: FinetuneConfig) -> Command[FinetuneConfig, Any] | None:
    if config.task not in T5_TASKS:
        return None
    from electra_min.commands import t5

    return t5.TRAIN
