"""Classifiers that a person can read, check, edit and ship."""

from cuelearn._errors import (  # noqa: F401
    CuelearnError,
    CuelearnWarning,
    DataError,
    MissingExtraError,
    ModelError,
    NotFittedError,
    SettingError,
    WriteError,
)
from cuelearn._version import __version__  # noqa: F401
from cuelearn.data import *  # noqa: F403
from cuelearn.evaluation import *  # noqa: F403
from cuelearn.learners import *  # noqa: F403
from cuelearn.learners.rules import *  # noqa: F403
from cuelearn.learners.tree import *  # noqa: F403
from cuelearn.models import *  # noqa: F403
