"""Score a model: the sets of each task, the metrics, and the audit."""
