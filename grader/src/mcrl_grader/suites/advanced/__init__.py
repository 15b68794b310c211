"""The hidden side of `advanced`: checks, their cases, known bugs and right solutions."""
