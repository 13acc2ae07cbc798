"""The paper's study as a list of commands, and the report on what they give."""
