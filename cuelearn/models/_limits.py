"""How large a tree or a rule set that comes from a file or from text may be."""

from __future__ import annotations

from cuelearn._errors import ModelError

MAX_CELLS = 50_000_000
MAX_TEXT = 20_000_000
MAX_GROUPING = 1000
MAX_TUPLE_NESTING = 16
MAX_COUNT = 1e200  # so that sums and entropies of counts stay finite


def check_cells(cells: int, product: str) -> None:
    """Refuse a model whose tables would be far larger than the text that describes it."""
    if cells > MAX_CELLS:
        raise ModelError(f"The model is too large: {product} is {cells:,}, above {MAX_CELLS:,}.")
