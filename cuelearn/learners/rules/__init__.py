"""Learners of if-then rules."""

from cuelearn.learners.rules._c45_rules import C45RulesClassifier
from cuelearn.learners.rules._classifier import RuleClassifier
from cuelearn.learners.rules._knowledge import Knowledge

__all__ = ["C45RulesClassifier", "Knowledge", "RuleClassifier"]
