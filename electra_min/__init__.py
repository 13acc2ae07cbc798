"""Replaced token detection for negation, in plain PyTorch."""

__version__ = "0.1.0"
__all__ = ["load_classifier", "load_model", "load_tokenizer"]

from electra_min.loading import load_classifier, load_model, load_tokenizer
