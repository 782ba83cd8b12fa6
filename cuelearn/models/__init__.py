"""Frozen, picklable classifiers: they predict, explain, and have a text and a JSON form."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.models._bayes import LARGEST as LARGEST, BayesModel
from cuelearn.models._chained import (
    ChainedModel,
    can_compose as can_compose,
    is_pair as is_pair,
)
from cuelearn.models._condition import (
    INEQUALITIES as INEQUALITIES,
    OPERATORS as OPERATORS,
    Condition,
    Operator as Operator,
    among as among,
    conditions_text as conditions_text,
    simplified as simplified,
    with_unseen_values as with_unseen_values,
)
from cuelearn.models._explanation import Explanation
from cuelearn.models._files import (
    MAX_CHARACTERS as MAX_CHARACTERS,
    from_json as from_json,
    load_model,
    save_model,
    to_json as to_json,
)
from cuelearn.models._html import (
    COLOURS as COLOURS,
    STYLE as STYLE,
    class_colours as class_colours,
    escape as escape,
    model_html as model_html,
    scoped as scoped,
)
from cuelearn.models._inputs import (
    LONGEST_NGRAM as LONGEST_NGRAM,
    BinInputs as BinInputs,
    Inputs as Inputs,
    Ngram as Ngram,
    NgramInputs as NgramInputs,
    ScaledInputs as ScaledInputs,
    SparseRows as SparseRows,
    ValueInputs as ValueInputs,
    ngrams_of as ngrams_of,
    vectors as vectors,
)
from cuelearn.models._json_reader import (
    MAX_CELLS as MAX_CELLS,
    JsonReader as JsonReader,
    check_cells as check_cells,
)
from cuelearn.models._literals import (
    literal as literal,
    operand as operand,
    points_text as points_text,
    quote as quote,
    rounded as rounded,
    visible as visible,
)
from cuelearn.models._memory import METRICS as METRICS, VOTINGS as VOTINGS, MemoryModel
from cuelearn.models._model import (
    Model,
    Record as Record,
    as_model as as_model,
    codes_from as codes_from,
    decisions_from as decisions_from,
    labels_from as labels_from,
    listing_only as listing_only,
    records_for as records_for,
    shares_from as shares_from,
    signed as signed,
)
from cuelearn.models._network import Layers as Layers, NetworkModel, dense_block as dense_block
from cuelearn.models._patched import PatchedModel
from cuelearn.models._per_key import PerKeyModel, keyed as keyed
from cuelearn.models._pipeline import (
    Lookup as Lookup,
    PipelineModel,
    Probabilities as Probabilities,
    Transform as Transform,
    WordPresence as WordPresence,
    conformed as conformed,
    opened as opened,
)
from cuelearn.models._readable import (
    ReadableModel,
    answers_from as answers_from,
    has_view as has_view,
    view_of as view_of,
)
from cuelearn.models._rule import Rule
from cuelearn.models._rule_set import STRATEGIES as STRATEGIES, Conflict as Conflict, RuleSet
from cuelearn.models._scorecard import Scorecard
from cuelearn.models._sequence import (
    ITEM_NAMES as ITEM_NAMES,
    SequenceModel as SequenceModel,
    Window as Window,
    kind_of as kind_of,
    labelled_sequences as labelled_sequences,
    plain_spelling as plain_spelling,
)
from cuelearn.models._shares import (
    LEAD as LEAD,
    LEAST as LEAST,
    class_shares as class_shares,
    softmax as softmax,
)
from cuelearn.models._tree import Node, Tree, with_real_counts as with_real_counts
from cuelearn.models._tree_routing import Forks as Forks, Router as Router
from cuelearn.models._view import (
    FirstMatch as FirstMatch,
    Leaf as Leaf,
    Part as Part,
    Split as Split,
    Sum as Sum,
    chained as chained,
    conditions_in as conditions_in,
    parts_in as parts_in,
    rules_in as rules_in,
    walk as walk,
)
from cuelearn.models.text._parser import (
    parse_conditions as parse_conditions,
    parse_model,
    parse_rules as parse_rules,
)
from cuelearn.models.text._patches import patch_model

__all__ = [
    "BayesModel",
    "ChainedModel",
    "Condition",
    "Explanation",
    "MemoryModel",
    "Model",
    "NetworkModel",
    "Node",
    "PatchedModel",
    "PerKeyModel",
    "PipelineModel",
    "ReadableModel",
    "Rule",
    "RuleSet",
    "Scorecard",
    "Tree",
    "load_model",
    "parse_model",
    "patch_model",
    "save_model",
]

__path__ += _former_modules(__name__)
