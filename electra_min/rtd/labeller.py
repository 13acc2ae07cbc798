"""The pseudo-labeller: an NLI model that labels Expanded NLI's affirmative pairs (section 3.2)."""

from collections.abc import Sequence

from data_prep.console import InputError
from data_prep.sources.files import sha256
from data_prep.sources.pairs import NLI_TASKS, Pair, label_name
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.settings import Settings
from electra_min.training.devices import builder_hardware
from electra_min.training.encoding import RowEncoder
from electra_min.training.inference import predict


def split_labeller(flag: str) -> tuple[str, list[str]]:
    """MODEL, or MODEL:LABEL,LABEL with the labels in the order of its outputs."""
    name, _, order = flag.rpartition(":")
    return (name, order.split(",")) if name and "," in order else (flag, [])


class Labeller:
    def __init__(self, task: str, flag: str, settings: Settings) -> None:
        self.name, order = split_labeller(flag)
        checkpoint, self.tokenizer = Checkpoint(self.name), load_tokenizer(self.name)
        self.model, self.hardware = checkpoint.classifier(), builder_hardware(settings.device)
        self.labels, wanted = (
            [label_name(label) for label in order or self.model.config.labels],
            NLI_TASKS[task].labels,
        )
        if sorted(self.labels) != sorted(wanted) or len(self.labels) != len(
            self.model.config.labels
        ):
            raise InputError(
                f"{self.name} calls its outputs {', '.join(self.model.config.labels)}, but {task} needs "
                f"{', '.join(wanted)}. If those are its labels, give them in the order of its outputs: "
                f"--{task}-labeller {self.name}:{','.join(['LABEL'] * len(wanted))}"
            )
        self.max_length = min(
            self.model.config.longest, 512
        )  # it should see all of a pair, whatever --max-length is
        check_fit(self.name, self.tokenizer, self.model.config, self.max_length)
        self.identity = {"weights_sha256": sha256(checkpoint.path), "labels": self.labels}

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        unlabelled = [Pair(premise, hypothesis, "") for premise, hypothesis in pairs]
        rows = RowEncoder(self.tokenizer, self.max_length).pairs(unlabelled, [""])
        logits = predict(self.model.to(self.hardware.device), rows, self.hardware, alone=True)
        return [self.labels[row.argmax()] for row in logits]
