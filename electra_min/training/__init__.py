"""From rows of token ids to a trained model. Nothing here knows a task or a data set."""
