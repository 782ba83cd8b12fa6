"""scikit-learn's estimator protocol, met without importing scikit-learn, and shared errors."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from copy import deepcopy
from functools import cache, lru_cache
from typing import Any

from attrs import define, fields
from typing_extensions import Self

from cuelearn._errors import (
    DataError,
    NotFittedError,
    Option,
    SettingError,
    Wording,
    listed,
    quoted,
    suggestion,
)
from cuelearn._pickling import Pickled, restore, state_of
from cuelearn.data import Feature


@define(slots=False, eq=False, kw_only=True, repr=False)
class Estimator(Pickled):
    """The parameter protocol. The settings are the arguments of ``__init__``."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings by name.

        Args:
            deep: Also give the settings of inner learners, as ``outer__inner``.
        """
        params = {}
        for name, (attribute, _) in _settings_of(self).items():
            if not hasattr(self, attribute):
                raise SettingError(
                    f"{type(self).__name__}.__init__ must keep its argument {name} as self.{name}."
                )
            params[name] = getattr(self, attribute)
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params.update({f"{name}__{key}": item for key, item in value.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return this learner.

        Args:
            **params: The new values by name; ``outer__inner`` names an inner learner's setting.
        """
        for key in sorted(params, key=lambda key: "__" in key):
            known = self.get_params()
            if key not in known:
                owner = type(self).__name__
                raise SettingError(
                    f"{owner} has no setting {quoted(key)}. {suggestion(key, known)}"
                )
            name, _, inner_key = key.partition("__")
            if inner_key:
                known[name].set_params(**{inner_key: params[key]})
            else:
                object.__setattr__(self, _settings_of(self)[name][0], params[key])
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, attribute)!r}"
            for name, (attribute, default) in _settings_of(self).items()
            if repr(getattr(self, attribute, default)) != repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _unfitted(self, **changes: Any) -> Self:
        """Return a copy with these attributes changed, and without what ``fit`` has left."""
        copy, settings = object.__new__(type(self)), _settings_of(self)
        state = {
            name: value if name in settings or name in changes else deepcopy(value)
            for name, value in {**state_of(self), **changes}.items()
            if name in settings or not (name == "_model" or name.endswith("_"))
        }
        restore(copy, state)
        return copy

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True),
        )

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's meta-estimators what to pass on: by default, ``sample_weight``."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):
            return deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say how scikit-learn is to route weights to ``fit``, and return this learner.

        Args:
            sample_weight: True or False for whether to pass them, the name under which they come,
                or None to refuse them.
        """
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say how scikit-learn is to route weights to ``score``, and return this learner.

        Args:
            sample_weight: True or False for whether to pass them, the name under which they come,
                or None to refuse them.
        """
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request  # the attribute that scikit-learn's clone copies
        return self


def _settings_of(estimator: Any) -> dict[str, tuple[str, Any]]:
    return _arguments_of(estimator.__class__)


@lru_cache(maxsize=256)
def _arguments_of(cls: Any) -> dict[str, tuple[str, Any]]:
    """Return each argument of a class's ``__init__``, with its attribute and its default."""
    attributes = {field.alias: field.name for field in fields(cls)}
    settings: dict[str, tuple[str, Any]] = {}
    for base in cls.__mro__[:-1]:
        if "__init__" in vars(base):
            _, *parameters = inspect.signature(base.__init__).parameters.values()
            for each in parameters:
                if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                    attribute = attributes.get(each.name, each.name)
                    settings.setdefault(each.name, (attribute, each.default))
            if all(each.kind is not each.VAR_KEYWORD for each in parameters):
                break  # otherwise it passes the other settings on to its base
    return settings


def refuse_text(features: Iterable[Feature], owner: str | Wording, reader: Option) -> None:
    """Refuse the text features of a learner that cannot read them, and name one that can."""
    if names := [feature.name for feature in features if feature.kind == "text"]:
        raise DataError(
            owner, f" cannot read the words of {listed(names)}. Use ", reader, ", or read the ",
            "data with ", Option("ignore", names), " to leave the text out, or with ",
            Option("nominal", names), " to take each whole text as one value.", column=names[0],
        )  # fmt: skip


def not_fitted(owner: str) -> NotFittedError:
    """Return the error for an unfitted learner; it is also scikit-learn's, if that is loaded."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    kind = NotFittedError if theirs is None else _also(theirs)
    return kind(f"This {owner} is not fitted yet: call fit first.")


@cache
def _also(theirs: type) -> type[NotFittedError]:
    members = {"__reduce__": lambda error: (NotFittedError, error.args)}
    return type("NotFittedError", (NotFittedError, theirs), members)
