"""SillyTavern chats: a JSON object on each line, perhaps after a header."""

import re
from collections.abc import Iterator

from dreamkin_bot.transfer.documents import Document, refusal
from dreamkin_bot.transfer.entries import Entry, Options, Side, Skip
from dreamkin_bot.transfer.formats.json_stream import Record, understanding
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import whole_escapes

_HUMANISED = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d+ms)?")


class _Extra(Record):
    type: str = ""  # set on the app's own notes, and on narration


class _Line(Record):
    name: str = ""
    is_user: bool = False
    is_system: bool = False  # also set on a message that was only hidden from the prompt
    mes: str | None = None  # the swipe that was chosen
    send_date: str = ""
    create_date: str = ""
    extra: _Extra = _Extra()


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    date = ""  # a message without one takes that of the line before
    for origin, text in document.lines():
        if not text.strip():
            continue
        with understanding(origin):
            line = _Line.model_validate_json(whole_escapes(text))
            date = line.send_date or line.create_date or date
            if line.mes is None:
                continue
            if line.is_system and (line.extra.type or line.name in ("System", "SillyTavern System")):
                yield Skip("the app's own notices")
                continue
            if not date:
                raise refusal(origin, 'the message has no date. Give it a "send_date".')
            said_at = read_time(_HUMANISED.sub(r"\1 \2:\3:\4", date), options.zone, options.dates)
        side = Side.USER if line.is_user else None if line.extra.type == "narrator" else Side.ASSISTANT
        yield Entry(origin, "", said_at, line.name, line.mes, side=side)
