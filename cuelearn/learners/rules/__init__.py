"""Learners of if-then rules."""

from cuelearn.learners.rules._classifier import RuleClassifier
from cuelearn.learners.rules._knowledge import Knowledge
from cuelearn.learners.rules.c45rules._classifier import C45RulesClassifier

__all__ = ["C45RulesClassifier", "Knowledge", "RuleClassifier"]  # as in the first release
