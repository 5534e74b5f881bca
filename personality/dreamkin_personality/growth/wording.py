"""Checks the form of what a model writes about a character, before it can reach a prompt."""

from difflib import SequenceMatcher

import regex

from dreamkin_memory import agree, bare, content_words, inventions, tokens, words

WORDING_TOKENS = 60  # beyond those of the trait that is reworded

_MARKUP = regex.compile(r"[<>`]|\{\{(?!user\}\})|https?:")


def tidy(text: str | None) -> str:
    return " ".join(regex.sub(r"[\p{Cc}\p{Cs}]", " ", text or "").split())


def quoted_from(quote: str, line: str) -> bool:
    return bool(words(quote)) and bare(quote) in bare(line)


def is_plain(text: str, budget: int) -> bool:
    """Whether a text is a short sentence, with no markup or link."""
    return len(words(text)) >= 3 and tokens(text) <= budget and not _MARKUP.search(text)


def is_sound(text: str, given: str, budget: int) -> bool:
    """Whether a text is plain, and adds no name or number to what the model was given."""
    return is_plain(text, budget) and not inventions(text, given)


def alike(one: str, other: str) -> bool:
    """Whether two wordings are all but the same."""
    return agree(one, other) and SequenceMatcher(None, content_words(one), content_words(other)).ratio() > 0.8
