"""Reads a command from a line of text, on the platforms where commands are typed."""

import re
from collections.abc import Sequence
from itertools import islice

from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.locales.option_words import read_word
from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.platforms.signatures import Option, Signature

_COMMAND = re.compile(r"/([a-z][a-z0-9_]*)(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_VALUE = r'(?:["“]([^"“”]+)["”]|(\S+))\s*'
_LONGEST_CHOICE = 4  # words, in any language


def read_command(origin: Origin, line: str, commands: Sequence[Signature]) -> Invocation | None:
    """Read a line as a command, if it is one.

    A path such as /etc/hosts is talk. `/admin_cast`, as Telegram's menus need it, is `/admin cast`.
    """
    found = _COMMAND.fullmatch(line.strip())
    if found is None:
        return None
    known = {command.name: [it for it in command.options if not it.file] for command in commands}
    name, rest = found[1].lower(), found[2] or ""
    word, *tail = rest.split(maxsplit=1) or [""]
    if f"{name} {word.lower()}" in known:
        name, rest = f"{name} {word.lower()}", "".join(tail)
    elif name.replace("_", " ") in known:
        name = name.replace("_", " ")
    return Invocation(origin, name, _arguments(rest, known.get(name, ())))


def usage(command: Signature) -> str:
    hints = [
        f"[{option.name}:…]" if option.named else f"[{'|'.join(option.choices) or _(option.name)}]"
        for option in command.options
    ]
    return " ".join([f"/{command.name}", *hints])


def _arguments(rest: str, options: Sequence[Option]) -> dict[str, str]:
    """Read a command's options from what follows its name.

    Options take a word or a quotation each, and the last takes the rest.

    One with choices is passed over if the word is none of them.
    """
    given: dict[str, str] = {}
    in_order = [option for option in options if not option.named]
    for option in options:
        found = re.search(rf"(?<!\S){option.name}:\s?{_VALUE}", rest, re.IGNORECASE)
        if found and option not in in_order[-1:]:
            given[option.name] = found[1] or found[2]
            rest = rest[: found.start()] + rest[found.end() :]
    for option in in_order[:-1]:
        found = re.match(_VALUE, rest)
        if found and option.name not in given and not rest.lower().startswith(f"{in_order[-1].name}:"):
            value = found[1] or found[2]
            if not option.choices or value.lower() in option.choices:
                given[option.name], rest = value, rest[found.end() :]
            elif choice := _translated_choice(rest, option.choices):
                given[option.name], rest = choice
    if in_order and (rest := re.sub(rf"(?i)^{in_order[-1].name}:", "", rest.strip()).strip()):
        given[in_order[-1].name] = rest
    return given


def _translated_choice(text: str, choices: Sequence[str]) -> tuple[str, str] | None:
    """Find the choice with which a text opens, and what follows it."""
    for word in reversed(list(islice(re.finditer(r"\S+\s*", text), _LONGEST_CHOICE))):
        if choice := read_word(text[: word.end()], choices):
            return choice, text[word.end() :]
    return None


def is_command(line: str) -> bool:
    return _COMMAND.fullmatch(line.strip()) is not None
