"""What is noted about a text when it is indexed: its search terms, and marks of what kind of line it is.

In a language with no rules, most marks stay unset.
"""

import re
from collections.abc import Sequence
from enum import IntFlag, auto

from dreamkin_memory.language.rules import phrases, plain, word_lists
from dreamkin_memory.language.words import listed_words, without_common, words

_PLAIN_FORM = dict(words(pair) for listed in word_lists("irregular").values() for pair in listed.split())
_FIRST_PERSON, _TIMES, _NUMBERS = map(listed_words, ("first_person", "times", "numbers"))
_NAME = re.compile(r"""(?<=[a-z] )["“']?[A-Z][A-Za-z]+""")
_DIGIT = re.compile(r"\d")


class Mark(IntFlag):
    ASKS = auto()
    ENDS_ASKING = auto()
    ABOUT_SELF = auto()
    TIME = auto()
    NUMBER = auto()
    NAME = auto()


def terms(text: str) -> list[str]:
    return terms_among(words(text))


def terms_among(said: Sequence[str]) -> list[str]:
    return [_PLAIN_FORM.get(word, word) for word in without_common(said)]


def introduction(text: str) -> str | None:
    """The name by which someone introduces themselves, which is often not their account's."""
    told = {found.split()[-1] for found in phrases("introduction").findall(plain(text))}
    return next((name for name in _NAME.findall(text) if name.casefold() in told), None)


def proper_names(text: str) -> set[str]:
    """The terms that are written with a capital in mid-sentence."""
    return set(terms(" ".join(_NAME.findall(text))))


def marks(text: str, said: Sequence[str]) -> int:
    """Note what kind of line a text is. `said` is the text's words."""
    found = (
        (Mark.ASKS, "?" in text or "？" in text),
        (Mark.ENDS_ASKING, text.rstrip().endswith(("?", "？"))),
        (Mark.ABOUT_SELF, not _FIRST_PERSON.isdisjoint(said)),
        (Mark.TIME, not _TIMES.isdisjoint(said)),
        (Mark.NUMBER, not _NUMBERS.isdisjoint(said) or _DIGIT.search(text)),
        (Mark.NAME, _NAME.search(text)),
    )
    return sum([mark for mark, present in found if present])
