"""Error estimates, significance, experiments and feature selection."""

from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._validation import cross_validate, evaluate

__all__ = ["Estimate", "cross_validate", "evaluate"]
