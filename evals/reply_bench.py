"""What the reply evals share: real people's chats."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path


@dataclass(frozen=True)
class Line:
    speaker: str
    text: str
    said_at: datetime


def read_chat(log: Path) -> tuple[str, list[Line]]:
    """Who plays the person, according to the sheet beside the log, and the log."""
    person = json.loads(log.with_suffix(".asks.json").read_bytes())["user"]
    records = map(json.loads, log.read_bytes().splitlines())
    return person, [
        Line(each["speaker"], each["text"], datetime.fromisoformat(each["time"])) for each in records
    ]


def in_turns(lines: list[Line]) -> list[Line]:
    """Each speaker's run of lines as one message."""
    runs = (list(run) for _, run in groupby(lines, lambda line: line.speaker))
    return [replace(run[0], text="\n".join(line.text for line in run)) for run in runs]
