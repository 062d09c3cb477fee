"""The one posterior: a row's true label is hidden; its features and each label source are evidence about it."""
