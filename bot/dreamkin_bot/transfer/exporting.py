"""Gathers an export, and writes it as Markdown or as a zip."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import groupby

from dreamkin_bot.locales.catalogue import N_, _, long_date, translated
from dreamkin_bot.transfer.carried_characters import pack_characters
from dreamkin_memory import (
    Connection,
    Correction,
    Export,
    ExportedMind,
    ExportedStep,
    Location,
    MemoryKind,
    PresentState,
    gather_export,
)
from dreamkin_personality.character.roster import Roster

FILE_LIMIT = 10 * 10**6  # bytes that a chat can be sent; Discord takes little more

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#]|^[-+=]|(?<=\d)[.)](?=\s)", re.MULTILINE)
_ENDED: dict[Correction | None, str] = {Correction.WRONG: N_("never true")}
_HEADINGS = {
    MemoryKind.FACT: N_("Facts"),
    MemoryKind.EPISODE: N_("Episodes"),
    MemoryKind.INSIGHT: N_("Insights"),
    MemoryKind.GOAL: N_("Goals"),
    MemoryKind.LESSON: N_("Lessons"),
}


def markdown(exported: Export) -> str:
    return "\n\n".join(_blocks(exported))


def _blocks(exported: Export) -> Iterator[str]:
    yield f"# Dreamkin: {_plain(exported.of)}"
    yield _("Exported on {date}.", date=long_date(exported.made))
    for inner in exported.minds:
        yield from _mind(inner)
    yield "## " + _("Messages")
    for day, lines in groupby(
        filter(lambda line: line.text, exported.messages), lambda line: long_date(line.time)
    ):
        yield f"### {day}"
        for line in lines:
            yield f"**{_plain(line.speaker)}**, {line.time:%H:%M}: {_plain(line.text or '')}"
    if exported.story and exported.story.entries:
        yield "## " + _("Players, the author's note and other takes")
        yield from (
            f"**{_plain(each.name)}** ({_(each.kind)}): {_plain(each.text)}"
            for each in exported.story.entries
        )
    if exported.in_groups:
        yield "## " + _("Said in groups")
    for said in exported.in_groups:
        yield f"**{_plain(said.group)}**, {long_date(said.time)}: {_plain(said.text)}"
    if exported.reminders:
        yield "## " + _("Reminders")
        yield "\n".join(
            f"- {long_date(each.due)}, {each.due:%H:%M}{', ' + _('repeating') if each.repeat else ''}: "
            + _plain(each.about or each.asked)
            for each in exported.reminders
        )
    if chosen := exported.preferences:
        yield "## " + _("Preferences")
        switches = {
            _("Check-ins"): chosen.checkins,
            _("Voice"): chosen.voice,
            _("Mature content"): chosen.adult,
        }
        yield "\n".join(f"- {name}: {_('on') if on else _('off')}" for name, on in switches.items())
    for story in exported.stories:
        yield from _blocks(story)


def _mind(inner: ExportedMind) -> Iterator[str]:
    yield "## " + _("What {character} remembers", character=_plain(inner.character))
    if inner.summary:
        yield "### " + _("The conversation so far")
        yield _plain(inner.summary.text)
    if inner.state:
        yield "### " + _("How things stand")
        state = PresentState.model_validate_json(inner.state.text)
        yield "\n".join(
            f"- {_(key)}: {_plain(value if isinstance(value, str) else '; '.join(value))}"
            for key, value in state
            if value
        )
    for kind, heading in _HEADINGS.items():
        if chosen := [kept.memory for kept in inner.memories if kept.memory.kind is kind]:
            yield f"### {_(heading)}"
            yield "\n".join(
                f"- {long_date(memory.said_at)}: {_plain(memory.text)}"
                + (
                    f" ({_(_ENDED.get(memory.corrected, N_('no longer so')))})"
                    if memory.superseded_by
                    else ""
                )
                for memory in chosen
            )
    if told := [
        f"- {long_date(step.at)}: {_plain(words)}" for step in inner.growth if (words := _tell(step))
    ]:
        yield "## " + _("How {character} has grown", character=_plain(inner.character))
        yield "\n".join(told)


def _tell(step: ExportedStep) -> str | None:
    match step.kind, step.body:
        case "change", {"edit": {"aspect": aspect, "before": before, "after": after}}:
            return f"{_(str(aspect))}: {after}" + (" " + _("(before: {text})", text=before) if before else "")
        case "verdict", {"ruling": ruling}:
            return _("an earlier change was {ruling}", ruling=_(str(ruling)))
        case "nudge", {"pull": {"dial": dial, "direction": direction}}:
            return _(
                N_("a little more {dial}") if direction == 1 else N_("a little less {dial}"),
                dial=_(str(dial)),
            )
        case "aim", {"aim": aim, "event": event}:
            return _("aim {event}: {aim}", event=_(str(event)), aim=aim)
        case "narrative", {"text": text}:
            return str(text)
    return None  # evidence and bonds are figures, and are in the JSON


def _plain(text: str) -> str:
    lines = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return _MARKUP.sub(r"\\\g<0>", lines).replace("\n", "  \n")


def pack(exported: Export) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("dreamkin.json", exported.model_dump_json(indent=1))
        archive.writestr("dreamkin.md", markdown(exported) + "\n")
    return packed.getvalue()


def build_export(
    db: Connection, location: Location, now: datetime, zone: tzinfo, roster: Roster | None
) -> Export:
    """Gather what is held of a person or a group. With a `roster`, the characters' own files go too."""
    export = gather_export(db, location, now, zone, translated)
    return (
        export.model_copy(update={"character_files": pack_characters(roster, export)}) if roster else export
    )
