"""Frozen, picklable classifiers: they predict, explain, and have a text and a JSON form."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.models._condition import (
    INEQUALITIES as INEQUALITIES,
    OPERATORS as OPERATORS,
    Condition,
    Operator as Operator,
    conditions_text as conditions_text,
    with_unseen_values as with_unseen_values,
)
from cuelearn.models._explanation import Explanation
from cuelearn.models._limits import MAX_CELLS as MAX_CELLS, check_cells as check_cells
from cuelearn.models._model import (
    Model,
    Record as Record,
    as_model as as_model,
    codes_from as codes_from,
    decisions_from as decisions_from,
    labels_from as labels_from,
    records_for as records_for,
    shares_from as shares_from,
)
from cuelearn.models._readable import ReadableModel as ReadableModel, answers_from as answers_from
from cuelearn.models._shares import LEAD as LEAD, LEAST as LEAST, class_shares as class_shares
from cuelearn.models.composite._chained import (
    ChainedModel,
    can_compose as can_compose,
    is_pair as is_pair,
)
from cuelearn.models.composite._patched import PatchedModel
from cuelearn.models.composite._per_key import PerKeyModel
from cuelearn.models.composite._pipeline import PipelineModel, opened as opened
from cuelearn.models.composite._sections import shared_schema as shared_schema, sharing as sharing
from cuelearn.models.composite._transforms import (
    Lookup as Lookup,
    Probabilities as Probabilities,
    Transform as Transform,
    WordPresence as WordPresence,
    conformed as conformed,
)
from cuelearn.models.json._files import (
    MAX_CHARACTERS as MAX_CHARACTERS,
    from_json as from_json,
    load_model,
    save_model,
    to_json as to_json,
)
from cuelearn.models.json._reader import JsonReader as JsonReader
from cuelearn.models.rules._rule import Rule
from cuelearn.models.rules._rule_set import STRATEGIES as STRATEGIES, Conflict as Conflict, RuleSet
from cuelearn.models.statistical._bayes import LARGEST as LARGEST, BayesModel
from cuelearn.models.statistical._inputs import (
    LONGEST_NGRAM as LONGEST_NGRAM,
    BinInputs as BinInputs,
    Inputs as Inputs,
    Ngram as Ngram,
    NgramInputs as NgramInputs,
    ScaledInputs as ScaledInputs,
    SparseRows as SparseRows,
    ValueInputs as ValueInputs,
    ngrams_of as ngrams_of,
    softmax as softmax,
    vectors as vectors,
)
from cuelearn.models.statistical._memory import (
    METRICS as METRICS,
    VOTINGS as VOTINGS,
    MemoryModel,
    Neighbour,
)
from cuelearn.models.statistical._network import (
    Layers as Layers,
    NetworkModel,
    dense_block as dense_block,
)
from cuelearn.models.text._literals import (
    literal as literal,
    operand as operand,
    quote as quote,
    rounded as rounded,
    visible as visible,
)
from cuelearn.models.text._parser import (
    parse_conditions as parse_conditions,
    parse_model,
    parse_rules as parse_rules,
)
from cuelearn.models.text._patches import patch_model
from cuelearn.models.tree._forks import Forks as Forks
from cuelearn.models.tree._node import Node
from cuelearn.models.tree._router import Router as Router
from cuelearn.models.tree._tree import Tree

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
    "PatchedModel",
    "PerKeyModel",
    "PipelineModel",
    "Rule",
    "RuleSet",
    "Tree",
    "load_model",
    "parse_model",
    "patch_model",
    "save_model",
]

__path__ += _former_modules(__name__)
