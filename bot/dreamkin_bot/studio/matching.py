"""Decides whether a text holds the words that were searched for."""

from collections.abc import Callable

from dreamkin_memory.words import words


def matcher(query: str) -> Callable[[str], bool]:
    """As typed, in any case; or with every word, in any order and whatever its accents and English ending."""
    typed, wanted = query.strip().casefold(), set(words(query))
    # Stemming is slow, and changes only a word's last letters, so most texts can be ruled out without it.
    beginnings = [stem[:-2] for stem in wanted]

    def matches(text: str) -> bool:
        folded = text.casefold()
        if typed in folded:
            return True
        if not wanted or (text.isascii() and not all(each in folded for each in beginnings)):
            return False
        return wanted.issubset(words(text))

    return matches
