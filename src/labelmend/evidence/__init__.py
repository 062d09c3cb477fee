"""Out-of-fold views of each row."""
