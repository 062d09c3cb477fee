"""Checking rows: the queue, spreadsheets, and what the answers changed."""
