"""A step's rough time, for a dry run."""

from electra_min.rtd.config import WITH_BACKGROUND, PretrainConfig
from electra_min.rtd.timing import data_tokens
from electra_min.studies.steps import Step
from electra_min.tasks.config import FinetuneConfig

BASIS = "a model of ELECTRA-Small's size on two idle CPU cores"
TOKENS_A_MINUTE = 120_000  # This is the speed of training in docs/results.md.
# Each task has about this many training rows, and this many tokens in a row.
SIZES = {
    "rte": (2_490, 68),
    "mnli": (392_702, 39),
    "snli": (549_367, 27),
    "qnli": (104_743, 50),
    "condaqa": (5_832, 185),
    "commonsenseqa": (9_741, 105),
    "wsc": (554, 45),
    "large-afin": (153_273, 45),
}
OTHER_SIZE = (5_000, 40)


def rough_minutes(step: Step) -> int:
    """A step that trains nothing is taken to need a minute."""
    if step.command == "train":
        tokens = _pretraining_tokens(PretrainConfig.from_flags(step.flags))
    elif step.command == "finetune":
        tokens = _finetuning_tokens(FinetuneConfig.from_flags(step.flags))
    else:
        return 1
    return max(round(tokens / TOKENS_A_MINUTE), 1)


def _pretraining_tokens(config: PretrainConfig) -> float:
    if config.max_steps:
        return config.max_steps * config.batch_size * OTHER_SIZE[1]
    if config.data in WITH_BACKGROUND:
        return config.epochs * data_tokens(config)
    return config.epochs * OTHER_SIZE[0] * OTHER_SIZE[1]


def _finetuning_tokens(config: FinetuneConfig) -> float:
    rows, row_tokens = SIZES.get(str(config.task), OTHER_SIZE)
    rows = config.epochs * min(rows, config.max_rows or rows)
    if config.max_steps:
        rows = config.max_steps * config.batch_size
    if config.negate:  # Its second stage has about twice the text of the first.
        rows *= 3
    return rows * row_tokens
