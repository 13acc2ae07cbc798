"""Readers for each family of data set, and the files and downloads beneath them."""
