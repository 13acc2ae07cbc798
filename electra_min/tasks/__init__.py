"""What a model is fine-tuned on: each task's pairs, its rows of ids and its objective."""
