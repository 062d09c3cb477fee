"""From columns to numbers."""
