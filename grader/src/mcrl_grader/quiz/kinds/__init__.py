"""The built-in kinds of question, one module for each topic.

A kind fixes how much work there is (the episodes' shape, the tables' size) and draws the rest, so
that its versions are equally hard.
"""

from mcrl_grader.quiz.kinds import control, importance_sampling, off_policy, prediction, variance

MODULES = (prediction, control, importance_sampling, variance, off_policy)
