"""Learners of decision trees."""

from cuelearn.learners.tree.c45._classifier import C45Classifier

__all__ = ["C45Classifier"]  # as in the first release
