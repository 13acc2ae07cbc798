"""Text to ids and offsets."""
