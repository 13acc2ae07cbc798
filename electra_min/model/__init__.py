"""Tensors in, tensors out. Nothing here reads a file or prints."""
