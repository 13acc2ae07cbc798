"""The pseudo-labeller: an NLI model that labels Expanded NLI's affirmative pairs (section 3.2)."""

from collections.abc import Sequence

from data_prep.files.console import InputError
from data_prep.sources.pairs import NLI_TASKS, Pair, Texts, label_name
from electra_min.checkpoint.backbone import Backbone, NoLabelsError
from electra_min.checkpoint.load import load_backbone
from electra_min.flags import MachineConfig
from electra_min.inference.predictor import Predictor
from electra_min.training.devices import builder_hardware


def load_labeller(task: str, flag: str) -> Backbone:
    """`flag` is MODEL, or MODEL:LABEL,LABEL with the labels in the order of its outputs."""
    name, _, order = flag.rpartition(":")
    if not (name and "," in order):
        name = flag
        order = ""
    backbone = load_backbone(name)
    if not backbone.labels:
        raise NoLabelsError(name)
    labels = tuple(map(label_name, order.split(",") if order else backbone.labels))
    wanted = NLI_TASKS[task]
    if sorted(labels) != sorted(wanted) or len(wanted) != len(backbone.labels):
        raise InputError(
            f"{name} calls its outputs {', '.join(backbone.labels)}, but {task} needs "
            f"{', '.join(wanted)}. If those are its labels, give them in the order of its "
            f"outputs: --{task}-labeller {name}:{','.join(['LABEL'] * len(wanted))}"
        )
    backbone.labels = backbone.written_labels = labels
    return backbone


class Labeller:
    """A predictor as the plain function that the builder takes, with what the cache knows it by."""

    def __init__(self, task: str, flag: str, config: MachineConfig) -> None:
        backbone = load_labeller(task, flag)
        # It should see all of a pair, whatever --max-length is.
        self.predictor = Predictor(backbone, builder_hardware(config), min(backbone.longest, 512))
        weights = backbone.weights_hash(self.predictor.model)
        self.identity = {"weights_sha256": weights, "labels": list(backbone.labels)}

    def __call__(self, pairs: Sequence[Texts]) -> list[str]:
        predictions = self.predictor.classify([Pair(*pair) for pair in pairs])
        return [prediction["label"] for prediction in predictions]
