"""The papers' protocols, on the user's own data."""
