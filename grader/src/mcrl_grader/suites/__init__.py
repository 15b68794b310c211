"""The hidden side of the built-in assignments, with one folder for each."""
