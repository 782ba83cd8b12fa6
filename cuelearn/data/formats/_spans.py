"""Cut a block of regular CSV into columns, and convert them, without a Python object per cell.

Whatever is irregular is declined, and left to the ``csv`` module and ``float``, which define the
results. This is several times faster than they are.
"""

from __future__ import annotations

import csv

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.data.tables._factorizing import WIDEST_HASHED, factorize_objects, factorize_rows

_MOST_DIGITS = 19  # all that 64 bits hold
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MOST_DIGITS + 1)])


@frozen(eq=False)
class Spans:
    """A column whose cells are ``text[start:start + length]``, in which a quote is doubled."""

    text: str
    characters: Ints
    """The text's code points, followed by ``WIDEST_HASHED`` zeros."""
    starts: Ints
    lengths: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def cells(self, rows: Ints | slice = slice(None)) -> list[str]:
        starts, text = self.starts[rows], self.text
        ends = starts + self.lengths[rows]
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [text[start:end].replace('""', '"') for start, end in spans]

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the distinct cells in order of first appearance, and each row's place in them."""
        width = max(1, int(self.lengths.max()))
        if width > WIDEST_HASHED:
            return factorize_objects(self.cells())
        examples, codes = factorize_rows(self._padded(width))
        first_rows = np.full(len(examples), len(codes))
        np.minimum.at(first_rows, codes, np.arange(len(codes)))
        order = first_rows.argsort()
        return self.cells(first_rows[order]), order.argsort().take(codes)

    def decimals(self, point: str) -> tuple[Floats, Bools]:
        """Convert the cells like ``-12.5``, and the empty ones to NaN; say which those are."""
        width = 8 * min(int(self.lengths.max()) // 8 + 1, 3)
        places = np.arange(width, dtype=np.uint8)[:, None]
        characters = np.ascontiguousarray(self._padded(width).T)  # (places, rows)
        digits = characters - characters.dtype.type(ord("0"))
        is_digit, is_point = digits < 10, characters == ord(point)
        is_negative = characters[0] == ord("-")
        n_digits = is_digit.view(np.uint8).sum(axis=0, dtype=np.uint8)
        n_points = is_point.view(np.uint8).sum(axis=0, dtype=np.uint8)
        is_plain = (n_digits + n_points + is_negative == self.lengths) & (n_points <= 1)
        is_plain &= (n_digits > 0) & (n_digits <= _MOST_DIGITS)
        is_plain &= (digits[0] != 0) | ~is_digit[1]  # 007 may be a code

        whole = _join_digits(digits.astype(np.uint8), is_digit)
        after_point = (
            self.lengths - 1 - (is_point.view(np.uint8) * places).sum(axis=0, dtype=np.uint8)
        )
        divisors = _POWERS_OF_TEN.take(after_point * (is_plain & (n_points == 1)))
        numbers, is_exact = _divide(whole * is_plain, divisors)
        numbers *= 1.0 - 2.0 * is_negative
        numbers[self.lengths == 0] = np.nan
        return numbers, (is_plain & is_exact) | (self.lengths == 0)

    def _padded(self, width: int) -> Ints:
        """Return (rows, width) characters: the start of each cell, and zeros after its end."""
        dtype, step = self.characters.dtype, self.characters.itemsize
        # As one opaque item, a window is copied several times faster than as a row of characters.
        windows = np.ndarray(len(self.text), f"V{width * step}", self.characters, strides=step)
        padded: Ints = windows[self.starts].view(dtype).reshape(-1, width)
        padded *= np.tri(width + 1, width, -1, dtype).take(self.lengths, axis=0, mode="clip")
        return padded


@frozen(eq=False)
class Block:
    """Rows by column, and the lines of their text, from 0, on which they start and end."""

    columns: list[Spans]
    first_lines: Ints
    last_lines: Ints


def split_block(text: str, delimiter: str, width: int) -> Block | None:
    """Cut whole lines into columns, without empty rows or empty cells past the last column.

    The result is None if a row has another width, or a quote is not as RFC 4180 has it.
    """
    if "\0" in text or delimiter == " " or not delimiter.isascii():
        return None
    encoding, dtype = ("ascii", "u1") if text.isascii() else ("utf-32-le", "<u4")
    padded = (text + "\0" * WIDEST_HASHED).encode(encoding, "surrogatepass")
    characters = np.frombuffer(padded, dtype)
    is_line_end = characters == ord("\n")
    is_end = is_line_end | (characters == ord(delimiter))
    if has_quotes := '"' in text:
        if (is_inside := _inside_quotes(characters, is_end)) is None:
            return None
        is_end &= ~is_inside
    ends = is_end.nonzero()[0]
    starts = np.concatenate([[0], ends[:-1] + 1])
    lengths = ends - starts
    if has_quotes:
        is_quoted = characters[starts] == ord('"')
        starts, lengths = starts + is_quoted, lengths - 2 * is_quoted

    lasts = is_line_end[ends].nonzero()[0]  # the last and the first cell of each row
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    rows = np.add.reduceat(lengths, firsts).nonzero()[0]
    firsts, lasts = firsts[rows], lasts[rows]
    if not len(rows) or (lasts - firsts).min() + 1 < width:
        return None
    cells = (firsts + at for at in range(width))
    columns = [Spans(text, characters, starts.take(at), lengths.take(at)) for at in cells]
    has_surplus = sum(column.lengths.sum() for column in columns) < lengths.sum()
    if has_surplus or lengths.max() > csv.field_size_limit() or _has_blank_row(columns):
        return None
    if not has_quotes:
        return Block(columns, rows, rows)
    line_ends = is_line_end.nonzero()[0]
    return Block(columns, *map(line_ends.searchsorted, (starts[firsts], ends[lasts])))


def _inside_quotes(characters: Ints, is_end: Bools) -> Bools | None:
    """Return what follows an odd number of quotes; None if one is open or touches bare text."""
    is_quote = characters == ord('"')
    is_inside: Bools = np.logical_xor.accumulate(is_quote)
    is_bare = ~(is_inside | is_quote | is_end)
    is_astray = (is_quote[1:] & is_bare[:-1]) | (is_quote[:-1] & is_bare[1:])
    return None if is_inside[-1] or is_astray.any() else is_inside


def _has_blank_row(columns: list[Spans]) -> bool:
    first = columns[0]
    initials = first.characters[first.starts]
    rows = ((first.lengths == 0) | (initials <= ord(" ")) | (initials > ord("~"))).nonzero()[0]
    for column in columns:
        rows = rows[np.array([not cell.strip() for cell in column.cells(rows)], dtype=bool)]
    return len(rows) > 0


def _join_digits(digits: Ints, is_digit: Bools) -> Ints:
    """Return the number that each column of (places, rows) spells; places come in eights.

    Neighbours are joined as left · scale of right + right, each time in the narrowest type.
    """
    counted = is_digit.view(np.uint8)
    values: Ints = digits * counted
    scales: Ints = counted * 9 + 1
    for dtype in (np.uint8, np.uint16, np.uint32):
        values, scales = values.astype(dtype, copy=False), scales.astype(dtype, copy=False)
        values, scales = values[::2] * scales[1::2] + values[1::2], scales[::2] * scales[1::2]
    whole = np.zeros(digits.shape[1], dtype=np.uint64)
    for value, scale in zip(values, scales, strict=True):
        whole = whole * scale + value
    return whole


def _divide(wholes: Ints, divisors: Floats) -> tuple[Floats, Bools]:
    """Return the floats nearest to 64-bit ``wholes / divisors``, and where they surely are.

    A whole above 2**53 is rounded on its way to a float. So a first quotient q is corrected by
    (whole - q·divisor) / divisor, with that product kept exact as a sum of two floats (Dekker).
    """
    rounded = wholes.astype(np.float64)
    quotients = rounded / divisors
    if wholes.max() <= 2**53:
        return quotients, np.ones(len(wholes), dtype=bool)
    (a, small_a), (b, small_b) = _halves(quotients), _halves(divisors)
    product = quotients * divisors
    product_error = ((a * b - product) + a * small_b + small_a * b) + small_a * small_b
    rounding_error = (wholes - rounded.astype(np.uint64)).view(np.int64)
    correction = ((rounded - product) - product_error + rounding_error) / divisors
    above, below = quotients + correction * (1 + 1e-9), quotients + correction * (1 - 1e-9)
    return above, above == below


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    """Split floats into sums of two with 26 bits each, whose products are exact."""
    scaled = numbers * (2.0**27 + 1)
    large = scaled - (scaled - numbers)
    return large, numbers - large
