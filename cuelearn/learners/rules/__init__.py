"""Learners of if-then rules."""

from cuelearn.learners.rules._classifier import RuleClassifier

__all__ = ["RuleClassifier"]
