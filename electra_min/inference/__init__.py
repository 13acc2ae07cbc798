"""Run a trained model: its logits for rows of ids, and the predictor that answers for text."""
