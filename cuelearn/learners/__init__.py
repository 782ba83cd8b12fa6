"""Settings plus a search that turns a Dataset into a model."""

from cuelearn.learners._learner import Learner
from cuelearn.learners._majority import MajorityClassifier

__all__ = ["Learner", "MajorityClassifier"]
