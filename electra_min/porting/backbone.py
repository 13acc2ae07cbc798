"""A `Port` as a `Backbone`, so that the scripts can run it."""

from pathlib import Path

from torch import nn

from data_prep.files.console import InputError
from data_prep.sources.pairs import Labels
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.tensors import hash_tensors, read_tensors, write_tensors
from electra_min.porting.port import (
    Detector,
    PairClassifier,
    Port,
    PortTokenizer,
    check_port,
    longest_row,
)

WEIGHTS = "model.safetensors"
USUAL_LONGEST = 512  # A port that can read more tokens than this does so only if it is asked to.


class PortBackbone(Backbone):
    """Its models hold the user's own module, and no copy, so training changes that module."""

    model: nn.Module  # This is the model that was built last.
    vocabulary_hash = None  # Nothing tells us when a port's tokenizer changes.

    def __init__(self, port: Port) -> None:
        check_port(port)
        self.port = port
        self.name = type(port).__name__
        self.tokenizer = PortTokenizer(port)
        self.has_rtd_head = getattr(port, "rtd_head", None) is not None
        self.longest = longest_row(port, USUAL_LONGEST)

    def check_length(self, max_length: int | None) -> None:
        if max_length and max_length > self.longest:
            longest = longest_row(self.port, max_length)
            if longest < max_length:
                raise InputError(f"{self.name} reads at most {longest} tokens, not {max_length}.")

    def build_discriminator(self) -> nn.Module:
        self.model = Detector(self.port)
        return self.model

    def build_classifier(self, labels: Labels, fresh_head: bool) -> nn.Module:
        if fresh_head:
            self.model = PairClassifier(self.port, labels)
            self.labels = labels
        return self.model

    def weights_hash(self, model: nn.Module) -> str:
        return hash_tensors(model.state_dict().values())

    def save(self, model: nn.Module, folder: Path) -> None:
        """The weights keep their own names, and have no config and no tokenizer beside them."""
        write_tensors(folder / WEIGHTS, model.state_dict())

    def load(self, name: str) -> "PortBackbone":
        """The scripts' `load`. A name other than the port's is the folder of one of its runs."""
        if name != self.name:
            self.model.load_state_dict(read_tensors(Path(name, WEIGHTS)))
        return self
