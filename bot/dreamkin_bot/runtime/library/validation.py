"""Checks what a program passes to the library, so that a slip is explained where it is made."""

import os
from collections.abc import Sequence
from pathlib import Path

from dreamkin_bot.config.caller import for_caller
from dreamkin_memory import DreamkinError, tidy_name


def require_type(kind: type, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind):
            raise DreamkinError(f"{name} must be {kind.__name__}, not {type(value).__name__}.")


def read_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise DreamkinError(f"{name} must be a path, not {type(value).__name__}. Give its name.")
    return Path(value)


def read_characters(character: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [character] if isinstance(character, str) else [] if character is None else character
    if not (isinstance(names, Sequence) and all(isinstance(name, str) for name in names)):
        raise DreamkinError("character must be a name, or a list of names.")
    if not all(map(tidy_name, names)):
        remedy = for_caller("after --character", "as character=")
        raise DreamkinError(f"A name cannot be empty. Give one {remedy}.")
    return tuple(names)
