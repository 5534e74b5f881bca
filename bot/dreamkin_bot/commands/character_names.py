"""Reads the names of characters that are typed in a command. Whatever calls one in a chat names it here."""

import re
from collections.abc import Collection
from itertools import islice

from dreamkin_bot.chat.name_forms import match_name, name_breaks
from dreamkin_bot.commands.command import Call, RefusalError
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.locales.catalogue import _

_MOST_WORDS, _LIST_LIMIT = 12, 1000  # in a name, and characters in a list of them
_MARKS = re.compile(r"[\s,;:、，；：]*")


def require_name(call: Call, typed: str, names: Collection[str]) -> str:
    if name := match_name(typed, names, call.aliases):
        return name
    raise _unknown(typed, names)


def leading_name(
    call: Call, text: str, names: Collection[str], *, titles: bool = True
) -> tuple[str | None, str]:
    """Split a text into the longest name with which it opens, if there is one, and the rest."""
    for gap in reversed(list(islice(name_breaks(text), _MOST_WORDS))):
        if name := match_name(text[: gap.start()], names, call.aliases, titles=titles):
            return name, _MARKS.sub("", text[gap.start() :], count=1)
    return None, text


def listed_names(call: Call, typed: str, names: Collection[str]) -> list[str]:
    """Read a list of names, with spaces, marks or a word such as "and" between them."""
    found, rest = [], typed.strip() and require_text(typed, _LIST_LIMIT)
    while rest:
        name, rest = leading_name(call, rest, names)
        if name:
            found.append(name)
        elif (gap := next(name_breaks(rest))).start():
            raise _unknown(rest[: gap.start()], names)
        else:
            rest = rest[gap.end() :]
    return found


def _unknown(typed: str, names: Collection[str]) -> RefusalError:
    return RefusalError(
        _("There is no character called {name}. Choose from {choices}.", name=typed, choices=", ".join(names))
    )
