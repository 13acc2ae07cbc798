"""Affirmative interpretations (Rezaei and Blanco): negated sentences, said without negation."""
