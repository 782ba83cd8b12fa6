"""Frozen, picklable classifiers: they predict, explain, and have a text and a JSON form."""

from cuelearn.models._condition import Condition
from cuelearn.models._json import load_model, save_model
from cuelearn.models._model import Model
from cuelearn.models._rules import Rule, RuleSet
from cuelearn.models._tree import Node, Tree

__all__ = ["Condition", "Model", "Node", "Rule", "RuleSet", "Tree", "load_model", "save_model"]
