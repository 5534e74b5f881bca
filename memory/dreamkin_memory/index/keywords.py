"""Which rows of a mind hold each term, kept in memory and updated one row at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_LATELY = 300  # rows
_LONGEST_ENDING = 4  # letters
_ROW = np.dtype(">i4")  # with the high byte first, rows compare as their bytes do


class Keywords:
    """Maps each term to the rows that hold it.

    Only bytes and tuples, for the reason that `Contents` gives.
    """

    def __init__(self) -> None:
        self._holders: dict[str, bytearray] = {}  # a row stands once for each time that it has the term
        self._terms: dict[int, tuple[str, ...]] = {}

    def add(self, row: int, terms: Sequence[str]) -> int:
        """Return how many of the terms have not come up lately."""
        self._terms[row] = tuple(terms)
        size, fresh = _ROW.itemsize, 0
        packed, lately = row.to_bytes(size), max(row - _LATELY, 0).to_bytes(size)
        for term in terms:
            holders = self._holders.get(term)
            if holders is None:
                holders = self._holders[term] = bytearray()
            fresh += holders[-size:] < lately
            holders += packed
        return fresh

    def remove(self, row: int) -> None:
        for term in set(self._terms.pop(row)):
            rows = self.holders(term)
            self._holders[term] = bytearray(rows[rows != row].astype(_ROW).tobytes())
            if not self._holders[term]:
                del self._holders[term]

    def holders(self, term: str) -> Rows:
        return np.frombuffer(self._holders.get(term, b""), _ROW).astype(np.intp)

    def holders_of_any_like(self, part: str) -> Rows:
        """The rows with a term that `part` is in, or that is `part` less an ending."""
        alike = [term for term in self._holders if part in term]
        alike += [part[:-cut] for cut in range(1, min(_LONGEST_ENDING, len(part) - 3) + 1)]
        held = b"".join(self._holders.get(term, b"") for term in alike)
        return np.unique(np.frombuffer(held, _ROW)).astype(np.intp)

    def terms_of(self, row: int) -> Sequence[str]:
        return self._terms[row]
