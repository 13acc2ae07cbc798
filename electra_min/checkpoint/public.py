"""The two loaders of the Python interface, which take an encoder or a T5."""

import os

from electra_min.checkpoint import hub, spiece_files, t5_files, vocabulary
from electra_min.checkpoint.models import Checkpoint
from electra_min.model.heads import Classifier, Generator, Model
from electra_min.model.t5 import T5
from electra_min.tokenizers import Tokenizer
from electra_min.tokenizers.sentencepiece import SentencePiece


def load_model(name: str | os.PathLike[str]) -> Model | T5:
    """A hub name or a folder as a model in evaluation mode, under its own head, or else a fresh RTD head."""
    if t5_files.is_t5(hub.resolve(name, hub.WEIGHTS).with_name("config.json")):
        return t5_files.load_t5(name)
    checkpoint = Checkpoint(name)
    if checkpoint.has(Classifier):
        return checkpoint.classifier()
    return checkpoint.generator() if checkpoint.has(Generator) else checkpoint.discriminator()


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer | SentencePiece:
    """The tokenizer of a hub name or a folder: WordPiece, RoBERTa's byte-level BPE, or T5's sentencepiece."""
    path = hub.resolve(name, hub.VOCABULARY)
    return (
        spiece_files.load(path) if spiece_files.holds_one(path) else vocabulary.load_tokenizer(name)
    )
