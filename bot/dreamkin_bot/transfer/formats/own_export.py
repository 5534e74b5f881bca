"""What `dreamkin export` writes."""

from collections.abc import Iterator

from dreamkin_bot.transfer.documents import Document, refusal
from dreamkin_bot.transfer.entries import Entry, Options, Side, Skip
from dreamkin_bot.transfer.formats.json_stream import first_keys, records, understanding
from dreamkin_memory import Export, ExportedLine, ExportedMind

MARK = "dreamkin_export"


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    for position, raw in records(document, MARK, "messages.*", "in_groups.*"):
        if position[0] == "in_groups":
            yield Skip.IN_GROUP
        elif position[0] == "messages":
            origin = f"{document}, message {int(position[-1]) + 1}"
            with understanding(origin):
                line = ExportedLine.model_validate(raw)
            yield entry_of(line, origin)
        elif raw != 1:
            raise refusal(document, "a newer release of Dreamkin wrote it. Upgrade Dreamkin.")


def entry_of(line: ExportedLine, origin: str) -> Entry | Skip:
    if not line.remembered:
        return Skip.PRIVATE
    side = Side.USER if line.own else None
    return Entry(
        origin,
        line.id,
        line.time,
        line.speaker,
        line.text or "",
        tuple(line.present),
        side,
        expired=line.text is None,
    )


def read_lines(document: Document) -> Iterator[ExportedLine]:
    return (ExportedLine.model_validate(raw) for _, raw in records(document, "messages.*"))


def read_export(document: Document) -> Export | None:
    """Read the memories and growth in one of our exports.

    None if the document is something else. The messages are left without their text, but for those of
    the stories within it.
    """
    if MARK not in first_keys(document.head()):
        return None
    found: dict[str | int, object] = {}
    lines, minds = [], []
    with understanding(document):
        for (key, *_), raw in records(
            document,
            "story",
            "stories",
            "of",
            "made",
            "timezone",
            "characters",
            "character_files",
            "reminders",
            "preferences",
            "messages.*",
            "minds.*",
        ):
            if key == "messages":
                lines.append(ExportedLine.model_validate(raw).model_copy(update={"text": ""}))
            elif key == "minds":
                minds.append(ExportedMind.model_validate(raw))
            else:
                found[key] = raw
        exported = Export.model_validate(found | {"messages": lines, "minds": minds, "in_groups": []})
    exported.characters += [inner.character for inner in minds if inner.character not in exported.characters]
    return exported
