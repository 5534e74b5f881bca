"""Picks records out of a JSON file of any size, holding one at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import ijson
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from dreamkin_bot.transfer.documents import Document, refusal
from dreamkin_memory import JSON_ESCAPE, whole_escapes

DEPTH_LIMIT = 64
RECORD_LIMIT = 32_000_000  # characters in one message, or one ChatGPT conversation

Position = tuple[str | int, ...]
_Events = Iterator[tuple[str, Any]]
_LONGEST_ESCAPE = 12
_OPENS, _CLOSES = ("start_map", "start_array"), ("end_map", "end_array")
_parse = partial(ijson.basic_parse, use_float=True)  # or a number of 5,000 digits crashes the interpreter


class _Metered:
    """Feeds the parser, and stops it from swallowing one endless value."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._held = ""  # the end of the last read, which may have been in the middle of an escape
        self.taken = 0

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        # The parser scans an unfinished text again at every read, so long ones get longer reads.
        text = self._file.read(max(size, self.taken // 8, 4 * _LONGEST_ESCAPE))
        self.taken += len(text)
        if self.taken > RECORD_LIMIT:
            raise ValueError(f"one record is longer than {RECORD_LIMIT:,} characters. Take it out.")
        source = self._held + text
        cut = len(source) - _LONGEST_ESCAPE if len(text) > 2 * _LONGEST_ESCAPE else len(source)
        cut = max([cut, *(escape.end() for escape in JSON_ESCAPE.finditer(source) if escape.start() < cut)])
        self._held = source[cut:]
        return whole_escapes(source[:cut]).encode()


def records(document: Document, *wanted: str) -> Iterator[tuple[Position, Any]]:
    """The values at paths such as `chats.list.*.name`, each after the keys and indexes that lead to it."""
    with document.text() as file, understanding(document):
        metered = _Metered(file)
        events = _parse(metered)
        path: list[Any] = []
        for event, value in events:
            if event == "map_key":
                path[-1] = value
            elif event in _CLOSES:
                path.pop()
            else:
                metered.taken = 0
                if path and isinstance(path[-1], int):
                    path[-1] += 1
                if ".".join(step if isinstance(step, str) else "*" for step in path) in wanted:
                    yield tuple(path), _build(event, value, events, len(path))
                elif event in _OPENS:
                    _check_depth(len(path))
                    path.append("" if event == "start_map" else -1)


def _build(event: str, value: object, events: _Events, depth: int) -> object:
    if event not in _OPENS:
        return value
    _check_depth(depth)
    items, keys = [], []
    for inner, its_value in events:
        if inner in _CLOSES:
            break
        if inner == "map_key":
            keys.append(its_value)
        else:
            items.append(_build(inner, its_value, events, depth + 1))
    return dict(zip(keys, items, strict=True)) if event == "start_map" else items


def _check_depth(depth: int) -> None:
    if depth >= DEPTH_LIMIT:
        raise ValueError(f"it is nested more than {DEPTH_LIMIT} deep, as no export is. Check the file.")


def first_keys(head: str) -> set[str]:
    """The keys that the start of a file shows of its first object, whether or not that is in a list."""
    keys, depth = set(), 0
    try:
        for event, value in _parse(whole_escapes(head).encode()):
            depth += (event == "start_map") - (event == "end_map")
            if event == "map_key" and depth == 1:
                keys.add(value.strip().lower())
    except (ijson.JSONError, UnicodeDecodeError):  # the head ends somewhere, and a reader reports real faults
        return keys
    return keys


@contextmanager
def understanding(origin: object) -> Iterator[None]:
    """Turn the ways in which a record can be malformed into errors that say where it is."""
    try:
        yield
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0].rstrip(".")[:80]
        raise refusal(origin, f"this is not whole JSON ({cause}). Export it again.") from None
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))[:80] or "the record"
        raise refusal(origin, f"{field} cannot be read ({first['msg']}). Export it again.") from None
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        raise refusal(origin, error) from None


class Record(BaseModel):
    """The part of a format that a reader needs.

    Fields that are not declared are ignored, and a null is the same as a field left out.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: object) -> object:
        return (
            {key: value for key, value in raw.items() if value is not None} if isinstance(raw, dict) else raw
        )
