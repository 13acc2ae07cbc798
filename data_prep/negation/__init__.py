"""What the builders know about negation: cues, negating by rule, word alignment and connectors."""
