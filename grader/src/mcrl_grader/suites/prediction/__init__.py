"""The hidden side of `prediction`: checks, their cases, known bugs and right solutions."""
