"""SillyTavern chats: a JSON object on each line, perhaps after a header."""

import json
import re
from collections.abc import Iterator

from pydantic import ValidationError

from dreamkin_bot.chat.story_parts import DICE
from dreamkin_bot.transfer.documents import Document, refusal
from dreamkin_bot.transfer.entries import Entry, Options, Side, Skip
from dreamkin_bot.transfer.formats.json_stream import Record, understanding
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import EntryKind, Export, ExportedLine, whole_escapes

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


class _Metadata(Record):
    note_prompt: str = ""


class _Header(Record):
    chat_metadata: _Metadata = _Metadata()


def read_note(document: Document) -> str:
    """Read the author's note, if a document is a SillyTavern chat that has one."""
    first = next((text for _, text in document.lines() if text.strip()), "")
    try:
        return _Header.model_validate_json(whole_escapes(first)).chat_metadata.note_prompt.strip()
    except ValidationError:
        return ""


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
                yield Skip.NOTICE
                continue
            if not date:
                raise refusal(origin, 'the message has no date. Give it a "send_date".')
            said_at = read_time(_HUMANISED.sub(r"\1 \2:\3:\4", date), options.zone, options.dates)
        side = Side.USER if line.is_user else None if line.extra.type == "narrator" else Side.ASSISTANT
        yield Entry(origin, "", said_at, line.name, line.mes, side=side)


def write_chat(story: Export) -> str:
    """Write a story as a SillyTavern chat, with its takes as swipes and its author's note."""
    entries = story.story.entries if story.story else []
    lines = [line for line in story.messages if line.text]
    players = [line.speaker for line in lines if line.person]
    notes = [each.text for each in entries if each.kind is EntryKind.NOTE]
    records: list[dict[str, object]] = [
        {
            "user_name": next((name for name in reversed(players) if name != DICE), "User"),
            "character_name": next(iter(story.story.cast if story.story else story.characters), ""),
            "create_date": story.made.isoformat(),
            "chat_metadata": {"note_prompt": notes[-1]} if notes else {},
        }
    ]
    takes = [each for each in entries if each.kind is EntryKind.TAKE]
    for before, line, after in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        others = [
            (each.time, each.text)
            for each in takes
            if each.name == line.speaker
            and not line.person
            and (before is None or before.time <= each.time)
            and (after is None or each.time <= after.time)
        ]
        records.append(_record(line, [text for _, text in sorted([*others, (line.time, line.text or "")])]))
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def _record(line: ExportedLine, swipes: list[str]) -> dict[str, object]:
    record: dict[str, object] = {
        "name": line.speaker,
        "is_user": line.person is not None,
        "is_system": False,
        "send_date": line.time.isoformat(),
        "mes": line.text,
        "extra": {},
    }
    return record | {"swipes": swipes, "swipe_id": swipes.index(line.text or "")} if swipes[1:] else record
