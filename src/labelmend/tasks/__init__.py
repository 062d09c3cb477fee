"""From a model's probabilities to a verdict on each row: safeguards, decisions and reasons."""
