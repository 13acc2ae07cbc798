"""Affirmative interpretations (Rezaei and Blanco): say a negated sentence without negation, and add that."""
