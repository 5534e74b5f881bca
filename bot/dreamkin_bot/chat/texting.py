"""Lets a casual character text as people do: in two or three short messages, or with only a reaction."""

import re

from dreamkin_bot.platforms.markup import closed

REACTIONS = "❤👍😁🤣🎉🔥👏🥰🤗🙏😢😱🤔😴"  # Telegram takes only a fixed set, which has these
_MOST = 3
_SHORT = 240  # characters
_BETWEEN = re.compile(r"\n[^\S\n]*\n\s*")
_LAID_OUT = re.compile(r"^ {0,8}(?:[-*•>#]{1,6}|\d{1,3}[.)])\s|```", re.MULTILINE)


def bursts_of(text: str) -> list[str]:
    """Cut a reply at its blank lines, if that makes a few short messages. Otherwise it stays whole."""
    parts = _BETWEEN.split(text.strip())
    short = len(parts) <= _MOST and all(len(part) <= _SHORT for part in parts)
    apart = short and not _LAID_OUT.search(text) and all(closed(part) == part for part in parts[:-1])
    return parts if apart and len(parts) > 1 else [text]


def reaction_in(text: str) -> str | None:
    """The reaction that a reply stands for, if it is one of those emoji and nothing else."""
    bare = text.strip().replace("\N{VARIATION SELECTOR-16}", "")
    return bare if len(bare) == 1 and bare in REACTIONS else None
