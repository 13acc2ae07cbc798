"""Replaced token detection for negation, in plain PyTorch."""

from electra_min.checkpoint.models import load_model
from electra_min.checkpoint.vocabulary import load_tokenizer

__version__ = "0.1.0"
__all__ = ["load_model", "load_tokenizer"]
