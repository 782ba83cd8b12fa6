"""C4.5, grown a level at a time for many nodes, and many trees, at once."""

from cuelearn.learners.tree._classifier import C45Classifier

__all__ = ["C45Classifier"]
