"""The papers' studies as lists of commands, and the report on their results. See pipeline.py."""
