"""Settings plus a search that turns a Dataset into a model."""

from cuelearn.learners._learner import Learner
from cuelearn.learners._majority import MajorityClassifier
from cuelearn.learners._memory import MemoryClassifier
from cuelearn.learners._pipeline import PipelineClassifier
from cuelearn.learners._steps import BestWords, PoolRareValues

__all__ = [
    "BestWords",
    "Learner",
    "MajorityClassifier",
    "MemoryClassifier",
    "PipelineClassifier",
    "PoolRareValues",
]
