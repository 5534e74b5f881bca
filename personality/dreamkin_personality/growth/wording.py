"""Checks the sentences that a model writes about a character, before any can reach a prompt."""

from difflib import SequenceMatcher

import regex

from dreamkin_memory.grounding import bare, inventions
from dreamkin_memory.quoting import tokens
from dreamkin_memory.words import content_words, words
from dreamkin_personality.growth.orders import is_order

_NEGATIONS = frozenset(words("no not never t less nothing dislike"))
_MARKUP = regex.compile(r"[<>`]|\{\{(?!user\}\})|https?:")


def tidy(text: str | None) -> str:
    return " ".join(regex.sub(r"[\p{Cc}\p{Cs}]", " ", text or "").split())


def quoted_from(quote: str, line: str) -> bool:
    return bool(words(quote)) and bare(quote) in bare(line)


def is_sound(text: str, given: str, budget: int) -> bool:
    """Whether a text is short, plain, no order, and adds no name or number to what the model was given."""
    plain = not _MARKUP.search(text) and not is_order(regex.sub(r"(?i)\b(now|no longer) ", "", text))
    return len(words(text)) >= 3 and tokens(text) <= budget and plain and not inventions(text, given)


def alike(one: str, other: str) -> bool:
    """Whether two wordings are all but the same."""
    these, those = words(one), words(other)
    agreeing = _NEGATIONS.intersection(these) == _NEGATIONS.intersection(those)
    return agreeing and SequenceMatcher(None, content_words(one), content_words(other)).ratio() > 0.8
