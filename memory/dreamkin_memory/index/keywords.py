"""Which rows of a mind hold each term, kept in memory and updated one row at a time."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_LATELY = 300  # rows


class Keywords:
    def __init__(self) -> None:
        self._holders: dict[str, array[int]] = {}  # a row stands once for each time that it has the term
        self._terms: dict[int, Sequence[str]] = {}

    def add(self, row: int, terms: Sequence[str]) -> int:
        """Return how many of the terms have not come up lately."""
        self._terms[row] = terms
        fresh = 0
        for term in terms:
            holders = self._holders.get(term)
            if holders is None:
                holders = self._holders[term] = array("i")
            fresh += not holders or holders[-1] < row - _LATELY
            holders.append(row)
        return fresh

    def remove(self, row: int) -> None:
        for term in self._terms.pop(row):
            self._holders[term].remove(row)
            if not self._holders[term]:
                del self._holders[term]

    def holders(self, term: str) -> Rows:
        return np.array(self._holders.get(term, ()), np.intp)

    def terms_of(self, row: int) -> Sequence[str]:
        return self._terms[row]
