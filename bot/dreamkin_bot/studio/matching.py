"""Decides whether a text holds the words that were searched for."""

from collections.abc import Callable

from dreamkin_memory.words import words


def matcher(query: str) -> Callable[[str], bool]:
    """As typed, in any case; or with every word, in any order and whatever its accents and English ending."""
    typed, wanted = query.strip().casefold(), set(words(query))
    return lambda text: typed in text.casefold() or bool(wanted and wanted.issubset(words(text)))
