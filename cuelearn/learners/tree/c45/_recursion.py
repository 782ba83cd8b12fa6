"""Recursion that is limited by memory alone."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")

Recursive: TypeAlias = Generator[Any, Any, T]
"""A function that makes its recursive calls as ``result = yield call(...)``."""


def run(call: Recursive[T]) -> T:
    """Drive such a call on a stack of our own, and return its result."""
    stack: list[Recursive[Any]] = [call]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return cast(T, result)
