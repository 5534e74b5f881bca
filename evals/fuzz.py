"""Feeds mutated text to the readers that Dreamkin wrote itself. Each must answer, or refuse in its own words.

Run it as: uv run python -m evals.fuzz [SECONDS FOR EACH] [READER…]
"""

import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from dreamkin_bot.platforms.splitting import length, split
from dreamkin_bot.platforms.telegram.formatting import format_text
from dreamkin_bot.transfer.documents import Document
from dreamkin_bot.transfer.entries import Entry, Options
from dreamkin_bot.transfer.formats.detect import read_history
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.language.date_rewriting import pin_all_down
from dreamkin_memory.language.dates import find_periods, resolve
from dreamkin_personality.character.macros import expand, unknown_macros

NOW = datetime(2024, 2, 29, 12, tzinfo=UTC)
ODD = [
    *'0019-:./, \n\\"{}[]*_`|~<>',
    "9" * 30,
    "9" * 5000,  # more digits than Python makes an int of
    "\0",
    "😀",
    "٣",
    "²",
    "İ",
    "ſ",
    "\u200e",
    "\\ud83d",
    "null",
    "1e999",
]


def macros(text: str) -> None:
    unknown_macros(text)
    assert expand(text, "Wren", "Sam", now=NOW) == expand(text, "Wren", "Sam", now=NOW)


def exports(text: str) -> None:
    with tempfile.TemporaryDirectory() as folder, suppress(DreamkinError):
        (path := Path(folder) / "chat").write_text(text, encoding="utf-8")
        for entry in read_history(Document(path, 0), Options(UTC)):
            if isinstance(entry, Entry):
                assert all((entry.outside_id, entry.speaker, entry.text.encode()))
                entry.said_at.astimezone(UTC)


def markdown(text: str) -> None:
    parts = split(text, 60)
    assert all(length(part) <= 60 for part in parts)
    sent = iter("".join(parts))  # marks may be repeated, but no letter may be lost
    assert all(letter in sent for letter in re.findall("[Ж-Я]", text))
    for part in parts:
        shown, entities = format_text(part)
        assert all(0 <= each.offset < each.offset + each.length <= length(shown) for each in entities)


def dates(text: str) -> None:
    for today in (NOW.date(), date(2025, 12, 31)):
        find_periods(text, today)
        pin_all_down(text, today)
        resolve(text, today, ahead=True)
    with suppress(ValueError):
        read_time(text, UTC).astimezone(UTC)


_NODE = {
    "author": {"role": "user"},
    "create_time": 1717180200.5,
    "content": {"parts": ['\ue200entity\ue202["a","b"]\ue201']},
}
_RECORDS = [
    [{"current_node": "a", "mapping": {"a": {"parent": None, "message": _NODE}}}],
    {"id": "1", "time": "2024-05-31T18:30:00+02:00", "speaker": "Sam", "text": "hi", "present": ["Wren"]},
    {"name": "Sam", "is_user": True, "send_date": "June 19, 2023 2:20pm", "mes": "hi"},
    {"messages": [{"id": 1, "date_unixtime": "1717180200", "from": "Sam", "text": ["a", {"text": "b"}]}]},
    {
        "guild": {},
        "messages": [
            {"id": "1", "timestamp": "2024-05-31T18:30:00Z", "content": "hi", "author": {"name": "S"}}
        ],
    },
]
READERS: dict[str, tuple[Callable[[str], None], Sequence[str]]] = {
    "macros": (
        macros,
        [
            "{{char}} <USER> {{random:a,b\\,c}} {{pick::{{user}}::y}}",
            "{{roll:2d6}} {{// no}} {{reverse:ab}} {{date}}",
        ],
    ),
    "exports": (
        exports,
        [
            *map(json.dumps, _RECORDS),
            "31/05/2024, 18:30 - Sam: hi\nmore\n1/6/24, 6:31 PM - Ivy: <Media omitted>\n",
            "[2024/5/31 下午6:30:00] Sam: \u200eimage omitted\n[31.05.67, 18:31:00] Ivy: ok\n",
        ],
    ),
    "markdown": (
        markdown,
        [
            "**ЖЗ *ИЙ КЛ* МН** ~~ОП~~ ||РС 😀|| _ТУ_ `ФХ` " * 3,
            "ЖЗ\n```py\nИЙ КЛ\n" + "МН ОП\n" * 12 + "```\n# РС\n> ТУ [ФХ](https://example.com/a)",
        ],
    ),
    "dates": (
        dates,
        [
            "last friday, 3 weeks ago or in 2 months, next year",
            "on 29 February 2023, May 5th and 31/12/24",
            "2024-05-31 18:30 UTC+2",
            "the day after tomorrow at 9, in march 2021",
            "2024年5月31日 3天前",
        ],
    ),
}


def mutations(samples: Sequence[str], seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    while True:
        text = chance.choice(samples)
        for _ in range(chance.randint(1, 4)):
            start, other = chance.randint(0, len(text)), chance.choice(samples)
            end, at = start + chance.choice((0, 0, 1, 2, 10)), chance.randrange(len(other))
            put = ("", chance.choice(ODD), text[start:end] * chance.choice((2, 40)), other[at : at + 12])
            text = text[:start] + chance.choice(put) + text[end:]
        yield text


def fuzz(name: str, seconds: float) -> int:
    read, samples = READERS[name]
    faults: dict[str, str] = {}
    tried, until = 0, time.monotonic() + seconds
    for text in mutations(samples, random.randrange(1 << 32)):
        tried += 1
        try:
            read(text)
        except Exception as error:  # noqa: BLE001 (any is a finding)
            kind = f"{type(error).__name__}: {re.sub(r'[0-9]+', 'N', str(error))[:50]}"
            faults[kind] = min(faults.get(kind, text), text, key=len)
        if time.monotonic() > until:
            break
    print(f"{name}: {tried:,} texts, {len(faults)} kinds of fault", flush=True)
    for kind, text in faults.items():
        print(f"  {kind}, on {text!r}", flush=True)
    return len(faults)


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if sys.argv[1:] else 180
    sys.exit(sum(fuzz(name, seconds) for name in sys.argv[2:] or READERS) > 0)
