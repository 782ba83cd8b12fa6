"""Frozen, picklable classifiers: they predict, explain, and have a text and a JSON form."""

from cuelearn.models._bayes import BayesModel
from cuelearn.models._chained import ChainedModel
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation
from cuelearn.models._json import load_model, save_model
from cuelearn.models._memory import MemoryModel, Neighbour
from cuelearn.models._model import Model
from cuelearn.models._network import NetworkModel
from cuelearn.models._node import Node
from cuelearn.models._parser import parse_model
from cuelearn.models._pipeline import PipelineModel
from cuelearn.models._rule import Rule
from cuelearn.models._rules import RuleSet
from cuelearn.models._tree import Tree

__all__ = [
    "BayesModel",
    "ChainedModel",
    "Condition",
    "Explanation",
    "MemoryModel",
    "Model",
    "Neighbour",
    "NetworkModel",
    "Node",
    "PipelineModel",
    "Rule",
    "RuleSet",
    "Tree",
    "load_model",
    "parse_model",
    "save_model",
]
