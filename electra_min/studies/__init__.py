"""From a study file to one table of its arms (docs/reproduce.md)."""
