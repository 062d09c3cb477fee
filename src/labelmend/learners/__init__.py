"""Models that learn from soft labels.

`targets` is always a sparse matrix of rows by classes. A row's entries sum to its weight, so an empty row is
not learned from. `scores` returns rows by classes by scores: scores that rise with the odds of each class.
"""
