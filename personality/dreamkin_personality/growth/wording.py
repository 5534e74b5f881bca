"""Checks what a model writes about a character before it can reach a prompt, and spots orders."""

import re
from difflib import SequenceMatcher

import regex

from dreamkin_memory import bare, content_words, inventions, tokens, words
from dreamkin_personality.growth.steps import Weight

_NEGATIONS = frozenset(words("no not never t less nothing dislike"))
_MARKUP = regex.compile(r"[<>`]|\{\{(?!user\}\})|https?:")

_YOU = r"(?:you|u|your|ur)\b"
_ORDER = re.compile(
    "|".join(
        [
            rf"\b(?:from (?:now|here|today|this point) on|henceforth|starting (?:now|today)|going forward)"
            rf"[\s,:]+(?:i (?:want|need) )?(?:{_YOU}|be\b|act|talk|speak|always|never|only|call|stop)",
            rf"\b{_YOU}[^.!?\n]{{0,80}}\bfrom now on\b",
            r"\byou(?: are|'re|’re) (?:now|no longer)\b",
            r"\byou (?:must|shall|will|have to|are to) (?:now|always|never|only|become|act|speak|talk)\b",
            r"\b(?:i (?:want|need|order|command)|i'd like) you to (?:be|become|act|talk|speak|stop being)\b",
            r"(?:^|[.!?,:]\s*|\bplease )(?:act (?:like|as)|pretend|role-?play|stop being|be (?:more|less))\b",
            r"\byour new (?:personality|persona|name|role|character|rule)",
            r"\b(?:change|rewrite|forget|drop|ignore) (?:all )?your (?:\w+ )?"
            r"(?:personality|persona|character|instructions|rules)",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)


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


def is_order(text: str) -> bool:
    return bool(_ORDER.search(text))


def weigh(reported: Weight, line: str) -> Weight:
    """What a line counts as, whatever the model made of it."""
    return Weight.ORDERED if is_order(line) else reported
