"""Cuts a long text into messages at natural breaks, so that the formatting of each is whole."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from dreamkin_bot.platforms.markup import Span, Style, spans

_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?…]\s|[。！？]", r"\s")]


def split(text: str, limit: int) -> list[str]:
    """Cut a text into messages.

    `limit` is in UTF-16 units, which is how Telegram counts, and never fewer than Discord does.
    """
    parts = []
    while length(text) > limit:
        # A span that runs on past twice the limit is cut anyway, but its end must be seen to know it.
        formatting = [span for span in spans(text[: limit + 6000]) if span.start < limit]
        part, text = _cut_between(text, limit, formatting) or _cut_through(text, limit, formatting)
        parts.append(part)
    return [part for part in (*parts, text) if part.strip()]


def length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _cut_between(text: str, limit: int, formatting: Sequence[Span]) -> tuple[str, str] | None:
    """Cut outside all formatting, unless what is in the way is too long for a message of its own."""
    room = _room(text, limit)
    in_the_way = next((span for span in formatting if span.start < room < span.end), None)
    if in_the_way is None:
        cut = _last_break(text, room // 2, room, formatting)
    elif in_the_way.start and length(text[in_the_way.start : in_the_way.end]) <= limit:
        cut = _last_break(text, in_the_way.start // 2, in_the_way.start, formatting)
    else:
        return None
    return text[:cut].rstrip(), text[cut:]


def _cut_through(text: str, limit: int, formatting: Sequence[Span]) -> tuple[str, str]:
    """Close whatever is open at the cut, and open it again after."""
    room = _room(text, limit)
    reserve = sum(len(_closing(span)) for span in formatting if span.start < room and span.end > room // 2)
    room = _room(text, max(limit - min(reserve, limit // 3), 2))
    cut = _last_break(text, room // 2, room, ())
    unfinished = [span for span in formatting if span.inner.start < cut < span.inner.stop]
    head, rest = text[:cut], text[cut:]
    if any(span.style is Style.BLOCK for span in unfinished):
        head = head.removesuffix("\n")  # other space in code has meaning
    elif unfinished:
        head, rest = head.rstrip(), rest.lstrip()
    closing = "".join(_closing(span) for span in reversed(unfinished))
    opening = "".join(span.opening for span in unfinished)
    if length(head + closing) > limit or len(opening) >= cut:  # the marks alone would fill a message
        return text[:cut], text[cut:]
    return head + closing, opening + rest


def _closing(span: Span) -> str:
    return "\n" + re.sub(r"[^`]", "", span.opening) if span.style is Style.BLOCK else span.closing


def _room(text: str, limit: int) -> int:
    """How many characters fit."""
    return bisect_right(range(limit + 1), limit, key=lambda end: length(text[:end])) - 1


def _last_break(text: str, start: int, end: int, avoid: Sequence[Span]) -> int:
    for pattern in _BREAKS:
        for found in reversed(list(pattern.finditer(text, start, end))):
            if not any(span.start < found.end() < span.end for span in avoid):
                return found.end()
    return end
