"""The main job: from a table with noisy labels to a run folder."""
