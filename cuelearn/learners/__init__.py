"""Settings plus a search that turns a Dataset into a model."""

from cuelearn.learners._bayes import BayesClassifier
from cuelearn.learners._chained import ChainedClassifier
from cuelearn.learners._learner import Learner
from cuelearn.learners._majority import MajorityClassifier
from cuelearn.learners._memory import MemoryClassifier
from cuelearn.learners._network import NetworkClassifier
from cuelearn.learners._pipeline import PipelineClassifier
from cuelearn.learners._stacked import StackedClassifier
from cuelearn.learners._steps import BestWords, PoolRareValues

__all__ = [
    "BayesClassifier",
    "BestWords",
    "ChainedClassifier",
    "Learner",
    "MajorityClassifier",
    "MemoryClassifier",
    "NetworkClassifier",
    "PipelineClassifier",
    "PoolRareValues",
    "StackedClassifier",
]
