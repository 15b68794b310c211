"""A results folder: the instructor's decisions, and the one rule for a final grade."""
