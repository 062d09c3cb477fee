"""Models from noisy data."""
