"""The marking site. Only `mcrl-grader review` imports it."""
