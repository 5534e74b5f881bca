"""Finds the formatting in chat Markdown. What is not plainly that, such as 2*3*4 or a lone _, is text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations


class Style(Enum):
    BLOCK = auto()
    CODE = auto()
    LINK = auto()
    BOLD = auto()
    ITALIC = auto()
    STRUCK = auto()
    SPOILER = auto()


@dataclass(frozen=True)
class Span:
    style: Style
    start: int
    end: int
    opening: str
    closing: str

    @property
    def inner(self) -> range:
        return range(self.start + len(self.opening), self.end - len(self.closing))


def _wrapped(mark: str) -> str:
    """Build the pattern for text between two marks.

    Marks hug their text, stand outside words, and never reach past their like, a paragraph or 5,000
    characters.
    """
    one, whole = re.escape(mark[0]), re.escape(mark)
    edge = r"A-Za-z0-9_\\"
    body = rf"(?=\S)(?:(?!\n\n|```|\s{whole}[^\s{one}]).){{1,5000}}?(?<=[^\s\\])"
    if len(mark) == 1:
        return rf"(?<![{edge}{one}])({whole})(?!{one}){body}(?<!{one})({whole})(?![{edge}{one}])"
    return rf"(?<![{edge}{one}])({whole}){body}({whole})(?![{edge}{one}])"


# Each pattern has two groups: the opening mark and the closing one.
_PATTERNS = [
    (Style.BLOCK, r"(`{3,10}[\w+#.-]{0,30}[ \t]*\n|```).+?(\n?`{3,10}|\Z)"),
    (Style.CODE, r"(`)[^`\n]+(`)"),
    (Style.LINK, r"(\[)[^\[\]\n]{1,300}(\]\(https?://[^\s()]{1,500}\))"),
    (Style.BOLD, _wrapped("**")),
    (Style.ITALIC, _wrapped("*")),
    (Style.ITALIC, _wrapped("_")),
    (Style.STRUCK, _wrapped("~~")),
    (Style.SPOILER, _wrapped("||")),
]
_ANY = re.compile("|".join([*(pattern for _, pattern in _PATTERNS), r"https?://[^\s*|~]+"]), re.DOTALL)
_DEEPEST = 4


def spans(text: str, offset: int = 0, depth: int = 0) -> Iterator[Span]:
    """Find the formatting in a text.

    Outer spans come before those inside them. Code has none inside it, and nor has an address.
    """
    for found in _ANY.finditer(text):
        if found.lastindex is None:
            continue
        closing = found.lastindex
        style = _PATTERNS[closing // 2 - 1][0]
        span = Span(style, offset + found.start(), offset + found.end(), found[closing - 1], found[closing])
        yield span
        if style not in (Style.BLOCK, Style.CODE) and depth < _DEEPEST:
            yield from spans(text[found.end(closing - 1) : found.start(closing)], span.inner.start, depth + 1)


def closed(unfinished: str) -> str:
    """Close the formatting that is open at the end of a text, so that no mark or spoiler is left bare."""
    paragraph = unfinished.rpartition("\n\n")[2]
    marks = [mark for mark in ("||", "**", "*", "_", "~~") if mark in paragraph]
    if unfinished.count("```") % 2:
        return f"{unfinished}\n```"
    endings = ["", *marks, *map("".join, permutations(marks, 2))]
    return unfinished + max(endings, key=lambda ending: len(list(spans(paragraph + ending))))
