"""A results folder's memory: the work, its results, the decisions, and the final grades."""
