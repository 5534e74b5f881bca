"""What the reply evals share: a throw-away installation, and real people's chats."""

import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC
from itertools import groupby
from pathlib import Path

from dreamkin_bot.config.home import Home
from dreamkin_bot.installation import Installation
from dreamkin_bot.transfer.entry import Entry
from dreamkin_bot.transfer.log_format import read_log


@asynccontextmanager
async def scratch_installation() -> AsyncIterator[Installation]:
    """The models are chosen by DREAMKIN_… variables, as for the program itself."""
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation.open(Home.under(Path(folder)))
        try:
            yield installation
        finally:
            await installation.close()


def read_chat(log: Path) -> tuple[str, list[Entry]]:
    """Who plays the person, according to the sheet beside the log, and the log."""
    person = json.loads(log.with_suffix(".asks.json").read_bytes())["user"]
    return person, list(read_log(log, UTC))


def in_turns(lines: list[Entry]) -> list[Entry]:
    """Each speaker's run of lines as one message."""
    runs = (list(run) for _, run in groupby(lines, lambda line: line.speaker))
    return [replace(run[0], text="\n".join(line.text for line in run)) for run in runs]
