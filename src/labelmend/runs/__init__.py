"""The run folder: its settings, verdicts, answers and summary."""
