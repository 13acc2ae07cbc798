"""The two loaders of the Python interface. T5 is imported only when one of them is called."""

from torch import nn

from electra_min.checkpoint import hub, vocabulary
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.load import load_adapter
from electra_min.checkpoint.models import Checkpoint
from electra_min.tokenizers.base import Tokenizer


def load_model(name: ModelName) -> nn.Module:
    """A hub name or a folder as a model in evaluation mode, with its own or a fresh RTD head."""
    from electra_min.affirmative import t5_files

    if t5_files.is_t5(hub.resolve(name).with_name("config.json")):
        return t5_files.load_t5(name)
    try:
        return Checkpoint(name).saved_model()
    except UnknownLayoutError as error:
        return load_adapter(name, error).saved_model()


def load_tokenizer(name: ModelName) -> Tokenizer:
    """The tokenizer of a hub name or a folder."""
    from electra_min.affirmative import t5_files, t5_tokenizer

    try:
        return vocabulary.load_tokenizer(name)
    except UnknownLayoutError as error:
        path = hub.resolve(name, hub.VOCABULARY)
        config = path.with_name("config.json")  # XLM-R has T5's kind of pieces, but other ids.
        if t5_tokenizer.holds_one(path) and (not config.exists() or t5_files.is_t5(config)):
            return t5_tokenizer.load(path)
        return load_adapter(name, error).tokenizer
