"""Reads a TOML file that a person wrote, and says on which line a fault lies."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dreamkin_memory.base.errors import DreamkinError, reading_file
from dreamkin_memory.base.translatable import translatable


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    values: dict[str, Any]  # keys in lower case

    @classmethod
    def read(cls, path: Path, megabytes: int = 1, *, as_written: Collection[str] = ()) -> Self:
        """Keys keep their case only within the tables that are named in `as_written`."""
        with reading_file(path):
            if path.stat().st_size > megabytes * 1_000_000:
                raise DreamkinError(
                    translatable(
                        "{path} is larger than {megabytes} MB. Check that it is the right file.",
                        path=path,
                        megabytes=megabytes,
                    )
                )
            text = path.read_text(encoding="utf-8-sig")
        try:
            return cls(path, text, _lower_keys(tomllib.loads(text), as_written))
        except ValueError as error:  # a number of thousands of digits raises a plain one
            fault = translatable(
                '{path} is not valid TOML: {cause}. Correct it; text goes in "straight quotes".',
                path=path,
                cause=error,
            )
            if "\xa0" in text:
                fault = translatable(
                    "{fault} It has no-break spaces, as from a web page: retype them.", fault=fault
                )
            raise DreamkinError(fault) from None
        except RecursionError:
            raise DreamkinError(
                translatable("{path} is nested too deeply. Check that it is the right file.", path=path)
            ) from None

    def locate(self, key: Sequence[str | int]) -> str:
        """The file, and the line on which a key is set if it is set."""
        start, line = 0, None
        for part in (re.escape(part) for part in key if isinstance(part, str)):
            pattern = re.compile(
                rf"""^[^#\n]*?(?<![\w-]){part}["']?\s*[=.\]]""", re.IGNORECASE | re.MULTILINE
            )
            if found := pattern.search(self.text, start):
                start, line = found.start(), self.text.count("\n", 0, found.start()) + 1
        return translatable("{path}, line {line}", path=self.path, line=str(line)) if line else str(self.path)

    def explain(self, error: ValidationError, known: Collection[str]) -> DreamkinError:
        key, fault = first_fault(error, known)
        return DreamkinError(translatable("{where}: {fault}", where=self.locate(key), fault=fault))


def first_fault(error: ValidationError, known: Collection[str]) -> tuple[Sequence[str | int], str]:
    """The key at fault, and a sentence on what to do. The value is left out, since it may be a secret."""
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        nearest = nearest_name(".".join(part for part in fault["loc"] if isinstance(part, str)), known)
        return fault["loc"], translatable(
            "{name} is not a known key. {remedy}", name=name, remedy=nearest or translatable("Remove it.")
        )
    if fault["type"] == "missing":
        return fault["loc"], translatable("{name} is missing. Add it.", name=name)
    if fault["type"] == "value_error":
        return fault["loc"], translatable("{where}: {fault}", where=name, fault=fault["ctx"]["error"])
    return fault["loc"], translatable(
        "{name}: {fault}. Correct it or remove it.", name=name, fault=_worded(fault)
    )


def _worded(fault: ErrorDetails) -> str:
    """Word the faults that people usually make. The rest are in Pydantic's own English."""
    match fault["type"], fault.get("ctx"):
        case "string_too_short", {"min_length": 1}:
            return translatable("it is empty")
        case "string_too_long" | "too_long", {"max_length": most}:
            return translatable("its length is over the limit of {most}", most=most)
    return fault["msg"]


def nearest_name(name: str, known: Collection[str]) -> str:
    """A question that offers the key meant by one that is misspelt or in the wrong section, or nothing."""
    misplaced = [key for key in known if key.rpartition(".")[2] == name.rpartition(".")[2]]
    nearest = get_close_matches(name, misplaced, n=1, cutoff=0) or get_close_matches(name, known, n=1)
    return translatable("Did you mean {name}?", name=nearest[0]) if nearest else ""


def _lower_keys(table: dict[str, Any], as_written: Collection[str]) -> dict[str, Any]:
    return {
        key.lower(): _lower_keys(value, as_written)
        if isinstance(value, dict) and key.lower() not in as_written
        else value
        for key, value in table.items()
    }
