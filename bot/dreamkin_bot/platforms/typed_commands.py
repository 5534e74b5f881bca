"""Reads a command from a line of text, on the platforms where commands are typed."""

import re
from collections.abc import Sequence

from dreamkin_bot.platforms import Invocation, Origin, Signature

_COMMAND = re.compile(r"/([a-z][a-z0-9_]*)(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def read_command(origin: Origin, line: str, commands: Sequence[Signature]) -> Invocation | None:
    """Options are filled a word at a time, and the last takes the rest. A path such as /etc/hosts is talk."""
    found = _COMMAND.fullmatch(line.strip())
    if found is None:
        return None
    name = found[1].lower()
    options = [option.name for command in commands if command.name == name for option in command.options]
    values = (found[2] or "").split(maxsplit=len(options) - 1)
    return Invocation(origin, name, dict(zip(options, values, strict=False)))
