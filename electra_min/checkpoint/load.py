"""Load what --model and --generator name, and give names to outputs that have none."""

import importlib.util
import os
import re
from collections.abc import Sequence
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import read_json
from data_prep.sources.download import DownloadError
from data_prep.sources.own_pairs import UNNAMED, split_at_commas
from data_prep.sources.pairs import label_name
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import Backbone, Loader, NoLabelsError
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.vocabulary import MissingPiecesError, load_tokenizer, vocabulary_hash
from electra_min.flags import OutputFlags
from electra_min.model.heads import Generator
from electra_min.processes import rank_zero_first, require_one_process
from electra_min.tokenizers.wordpiece import WordPiece

FREQUENCY = "frequency"  # This generator has no model, and uses the discriminator's vocabulary.


def loader_for(port: str | None) -> Loader:
    """What loads a --model: the user's own class if there is a --port, and else our code."""
    if not port:
        return load_backbone
    require_one_process("A port")
    from electra_min.checkpoint.port import port_loader

    return port_loader(port)


def load_backbone(name: str) -> Backbone:
    """Our own encoder if it has the model's layout, and else the adapter."""
    with rank_zero_first():
        try:
            return Checkpoint(name).with_tokenizer()
        except UnknownLayoutError as error:
            return load_adapter(name, error)


def load_adapter(name: ModelName, cause: UnknownLayoutError) -> Backbone:
    if not importlib.util.find_spec("transformers"):
        raise InputError(
            f"{cause} Other encoders need the `transformers` extra: in the project's folder, run "
            'pip install -e ".[transformers]"'
        ) from cause
    from electra_min.checkpoint.adapter import Adapter

    return Adapter(os.path.expanduser(name))


def check_has_head(name: str) -> None:
    """A language model on the hub is known by its config, before its weights are downloaded."""
    if "/" in name and not Path(name).expanduser().exists():
        with rank_zero_first():
            stated = read_json(hub.resolve(name, hub.CONFIG))
            is_writer = re.search(
                "ForMaskedLM|ForCausalLM|LMHead", str(stated.get("architectures"))
            )
            if is_writer and not hub.find_modules(name):  # An embedder may have kept that name.
                raise NoLabelsError(name)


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
    names = flags.reader.label_names
    for backbone in unnamed:
        numbers = [label.removeprefix(UNNAMED) for label in backbone.labels]
        if names.keys() & numbers:
            _rename(backbone, list(map(names.get, numbers, backbone.written_labels)))
            backbone.has_guessed_labels = True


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


class GeneratorFiles:
    """The tokenizer and the hashes of --generator. Its weights are loaded only if needed."""

    def __init__(self, name: str, discriminator: str) -> None:
        self.name = name
        owner = discriminator if name == FREQUENCY else name
        try:
            tokenizer = load_tokenizer(owner)
        except (UnknownLayoutError, MissingPiecesError):
            tokenizer = None
        except DownloadError as error:
            flag = "--model" if name == FREQUENCY else "--generator"
            raise DownloadError(f"For {flag}: {error}", error.status) from error
        # A piece of byte-level BPE can be half a character, which no RTD file could hold.
        if not isinstance(tokenizer, WordPiece):
            raise InputError(
                f"--generator {name} needs WordPieces with BERT's special tokens, and {owner} has "
                "none. Name a BERT or ELECTRA --generator, such as google-bert/bert-base-uncased."
            )
        self.tokenizer = tokenizer
        weights = FREQUENCY if name == FREQUENCY else hub.weights_hash(name)
        self.hashes = {"weights_sha256": weights, "vocabulary_sha256": vocabulary_hash(tokenizer)}

    def load(self, max_length: int) -> Generator:
        checkpoint = Checkpoint(self.name).with_tokenizer()
        checkpoint.check_length(max_length)
        return checkpoint.generator()
