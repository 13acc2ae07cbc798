"""Text in, text out: the readers and the builders of pretraining data. Standard library only."""
