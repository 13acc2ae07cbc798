"""From examples to a trained model: batches, objectives, precision and the loop."""
