"""Learners of if-then rules."""

from cuelearn.learners.rules._c45_rules import C45RulesClassifier
from cuelearn.learners.rules._classifier import RuleClassifier

__all__ = ["C45RulesClassifier", "RuleClassifier"]
