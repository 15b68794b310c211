"""The hidden side of `importance_sampling`: checks, their cases, known bugs and right solutions."""
