"""The pseudo-labeller: an NLI model that labels Expanded NLI's affirmative pairs (section 3.2)."""

from collections.abc import Sequence

from data_prep.files.console import InputError
from data_prep.sources.pairs import NLI_TASKS, Pair, Texts, label_name
from electra_min.checkpoint.load import load_backbone
from electra_min.flags import MachineConfig
from electra_min.training.devices import builder_hardware
from electra_min.training.encoding import RowEncoder
from electra_min.training.inference import predict
from electra_min.training.objectives import Classification


def split_labeller(flag: str) -> tuple[str, list[str]]:
    """MODEL, or MODEL:LABEL,LABEL with the labels in the order of its outputs."""
    name, _, order = flag.rpartition(":")
    if name and "," in order:
        return name, order.split(",")
    return flag, []


class Labeller:
    def __init__(self, task: str, flag: str, config: MachineConfig) -> None:
        name, order = split_labeller(flag)
        backbone = load_backbone(name)
        self.classification = Classification(backbone.classifier())
        self.labels = list(map(label_name, order or backbone.labels))
        wanted = NLI_TASKS[task]
        if sorted(self.labels) != sorted(wanted) or len(wanted) != len(backbone.labels):
            raise InputError(
                f"{name} calls its outputs {', '.join(backbone.labels)}, but {task} needs "
                f"{', '.join(wanted)}. If those are its labels, give them in the order of its "
                f"outputs: --{task}-labeller {name}:{','.join(['LABEL'] * len(wanted))}"
            )
        # It should see all of a pair, whatever --max-length is.
        self.encoder = RowEncoder(backbone.tokenizer, min(backbone.longest, 512))
        self.hardware = builder_hardware(config)
        weights = backbone.weights_hash(self.classification.model)
        self.identity = {"weights_sha256": weights, "labels": self.labels}

    def __call__(self, pairs: Sequence[Texts]) -> list[str]:
        rows = self.encoder.pairs([Pair(*pair) for pair in pairs], self.labels)
        self.classification.to(self.hardware.device)
        outputs = predict(self.classification, rows, self.hardware)
        return [self.labels[logits.argmax()] for logits in outputs]
