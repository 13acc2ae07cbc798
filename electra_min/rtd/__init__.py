"""Replaced token detection: the generator's samples, and the data that is built with them."""
