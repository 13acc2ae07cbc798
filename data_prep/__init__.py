"""Text in, text out: the readers and the builders of pretraining data. Standard library only."""

from data_prep.files.console import InputError
from data_prep.negation.alignment import align_labels

__all__ = ["InputError", "align_labels"]
