"""Dreamkin's own log format: JSON Lines with `id`, `time`, `speaker`, `text` and optionally `present`."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from dreamkin_bot.transfer.documents import Document
from dreamkin_bot.transfer.entries import Entry, Options
from dreamkin_bot.transfer.formats.json_stream import understanding
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import TEXT_LIMIT, tidy_name, whole_escapes

ID_LIMIT = 200
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


def write_line(label: str, time: datetime, speaker: str, text: str, present: Sequence[str]) -> str:
    return json_line(
        {"id": label, "time": time.isoformat(), "speaker": speaker, "text": text, "present": list(present)}
    )


def json_line(value: object) -> str:
    """Write a value as one line of JSON.

    Readable in any script, yet with no character that a reader or a terminal takes for a command.
    """
    return json.dumps(value, ensure_ascii=False).translate(_ESCAPES)


def read(document: Document, options: Options) -> Iterator[Entry]:
    for origin, line in document.lines():
        if line.strip():
            with understanding(origin):
                yield _entry(line, origin, options)


def _entry(line: str, origin: str, options: Options) -> Entry:
    try:
        record = from_json(whole_escapes(line.strip()))
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise ValueError(
            f"this is not JSON ({cause}). Write each message as one object on one line."
        ) from None
    if not isinstance(record, dict):
        raise ValueError("this is not a JSON object. Write each message as one object on one line.")
    fields = {key.strip().lower(): value for key, value in record.items()}
    outside_id, speaker = _text(fields, "id").strip(), tidy_name(_text(fields, "speaker"))
    if not outside_id or len(outside_id) > ID_LIMIT or not speaker:
        raise ValueError(f'"id" and "speaker" must each hold from 1 to {ID_LIMIT} characters. Correct them.')
    text = _text(fields, "text")
    if len(text) > TEXT_LIMIT:
        raise ValueError(f'"text" is longer than {TEXT_LIMIT:,} characters. Split it into several messages.')
    said_at = read_time(_text(fields, "time"), options.zone, options.dates)
    return Entry(origin, outside_id, said_at, speaker, text, _present(fields.get("present")))


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if value is None:
        raise ValueError(f'"{key}" is missing. Give every message an id, a time, a speaker and a text.')
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f'"{key}" is not text. Put it in quotation marks.')
    return str(value)


def _present(value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise ValueError('"present" is not a list of names. Write it as ["Wren", "Otto"].')
    return tuple(value)
