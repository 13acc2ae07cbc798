"""Give names to the outputs of a model that calls them LABEL_0, LABEL_1 and so on."""

from collections.abc import Sequence

from data_prep.files.console import InputError
from data_prep.sources.own_pairs import UNNAMED, PairReader, split_at_commas
from data_prep.sources.pairs import label_name
from electra_min.checkpoint.backbone import Backbone, Loader
from electra_min.flags import OutputFlags


def name_outputs(backbones: Sequence[Backbone], flags: OutputFlags) -> None:
    """Name those that have no names. If all have, --model-labels renames the first model's."""
    unnamed = []
    for backbone in backbones:
        if backbone.labels and all(label.startswith(UNNAMED) for label in backbone.labels):
            unnamed.append(backbone)
    if flags.model_labels is not None:
        for backbone in unnamed or backbones[:1]:
            _rename(backbone, split_at_commas(flags.model_labels))
        return
    # Otherwise we take an output's number to mean what --labels says of that number in a file.
    names = PairReader(None, flags.labels).label_names
    for backbone in unnamed:
        numbers = [label.removeprefix(UNNAMED) for label in backbone.labels]
        if names.keys() & numbers:
            _rename(backbone, list(map(names.get, numbers, backbone.written_labels)))


def naming_outputs(load: Loader, model: str, flags: OutputFlags) -> Loader:
    """A loader that names the outputs of `model`, and of no run that is made from it."""

    def load_and_name(name: str) -> Backbone:
        backbone = load(name)
        if name == model:
            name_outputs([backbone], flags)
        return backbone

    return load_and_name


def _rename(backbone: Backbone, names: Sequence[str]) -> None:
    labels = tuple(map(label_name, names))
    if len(labels) != len(backbone.labels) or len(set(labels) - {""}) != len(labels):
        raise InputError(
            f"{backbone.name} has {len(backbone.labels)} outputs that are labels, and each needs a "
            f"name of its own, which {','.join(names)} does not give. See --model-labels."
        )
    backbone.labels = labels
    backbone.written_labels = tuple(names)
