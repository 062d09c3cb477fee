"""A row's true label is hidden, and its features and each label source are evidence about it."""
