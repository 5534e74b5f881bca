"""Cuts a long text into messages, at the most natural break that fits."""

import re
from bisect import bisect_right

_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?…]\s|[。！？]", r"\s")]


def split(text: str, limit: int) -> list[str]:
    """`limit` is in UTF-16 units, which is how Telegram counts, and never fewer than Discord does."""
    parts = []
    while length(text) > limit:
        fitting = bisect_right(range(limit + 1), limit, key=lambda end: length(text[:end])) - 1
        cut = _last_break(text[:fitting])
        parts.append(text[:cut].rstrip())
        text = text[cut:]
    return [part for part in (*parts, text) if part.strip()]


def length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _last_break(text: str) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, len(text) // 2)]:
            return ends[-1]
    return len(text)
