"""The command line: the shared flags, and the commands beside the three scripts."""
