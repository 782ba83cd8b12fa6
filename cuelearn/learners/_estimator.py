"""scikit-learn's estimator protocol, met without importing scikit-learn."""

from __future__ import annotations

import sys
from copy import deepcopy
from functools import cache
from typing import Any

from attrs import define, fields
from typing_extensions import Self

from cuelearn._errors import NotFittedError, SettingError, quoted, suggestion


@define(slots=False, eq=False, kw_only=True, repr=False)
class Estimator:
    """The parameter protocol for an attrs class whose fields are its settings."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings; if ``deep``, also those of inner learners, as ``outer__inner``."""
        params = {field.name: getattr(self, field.name) for field in fields(type(self))}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params.update({f"{name}__{key}": item for key, item in value.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Change settings, including those of inner learners."""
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
                setattr(self, name, params[key])
        return self

    def __repr__(self) -> str:
        changed = [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields(type(self))
            if repr(getattr(self, field.name)) != repr(field.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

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
        """Say whether, or under which name, scikit-learn is to route weights to ``fit``."""
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, scikit-learn is to route weights to ``score``."""
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request  # the attribute that scikit-learn's clone copies
        return self


def not_fitted(owner: str) -> NotFittedError:
    """Return the error for an unfitted learner; it is also scikit-learn's, if that is loaded."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    kind = NotFittedError if theirs is None else _also(theirs)
    return kind(f"This {owner} is not fitted yet: call fit first.")


@cache
def _also(theirs: type) -> type[NotFittedError]:
    members = {"__reduce__": lambda error: (NotFittedError, error.args)}
    return type("NotFittedError", (NotFittedError, theirs), members)
