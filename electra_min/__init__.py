"""Replaced token detection for negation, in plain PyTorch."""

from electra_min.loading import load_model, load_tokenizer

__version__ = "0.1.0"
__all__ = ["load_model", "load_tokenizer"]
