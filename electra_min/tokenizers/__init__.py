"""Text to token ids, and to the span of the text that each token stands for."""
