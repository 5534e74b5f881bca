"""Starts a new story from a message of another. It knows what came up to that message, and nothing later."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, update

from dreamkin_memory.archive.export_format import Export, ExportedLine
from dreamkin_memory.archive.gather import gather_mind
from dreamkin_memory.archive.restore import StepForms, restore_minds
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, add_history
from dreamkin_memory.log.derivation import Role, link_sources
from dreamkin_memory.log.locations import Location
from dreamkin_memory.log.minds import Mind, ensure_mind, read_minds
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.places import Place, find_place, history_address, new_place
from dreamkin_memory.log.records import Message, Speaker
from dreamkin_memory.log.stories import Story, new_story
from dreamkin_memory.log.story_entries import EntryKind, add_entry, read_entries
from dreamkin_memory.store.rows import find_rows
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import derivations, messages, scenes


def branch_story(
    db: Connection, place: Place, last: Message, name: str, starter: Speaker, forms: StepForms, now: datetime
) -> Story:
    """Copy a place's story as far as `last`, with what was made from those lines alone.

    Each copy rests on its original, so erasing a message erases it in the branches too.
    """
    story, address = new_story(db, place, name, starter, now), history_address(place)
    history = (find_place(db, address) or new_place(db, address, place.name, place.circle)).in_story(story.id)
    old = read_minds(db, minds.c.circle_id == place.circle.id, minds.c.story_id == place.story)
    new = {mind: ensure_mind(db, mind.character, mind.circle, story.id) for mind in old}
    heard: dict[Message, list[Mind]] = {}
    for mind in old:
        for line in inner_gate(mind).messages(db, messages.c.id <= last.id):
            heard.setdefault(line, []).append(new[mind])
    lines = sorted(heard, key=lambda line: line.id)
    add_history(db, history, [_copy_of(line, heard[line]) for line in lines])
    db.execute(update(scenes).filter_by(story_id=story.id, place_id=history.id).values(imported=False))

    before = {line.id for line in lines}
    inner = [gather_mind(db, mind, before) for mind in old]
    for each in inner:  # the scene that was cut is dreamt again
        each.dreamt = [scene for scene in each.dreamt if scene != last.scene]
    exported = Export(
        of=story.name,
        made=now,
        timezone=None,
        characters=[],
        messages=list(map(_exported, lines)),
        in_groups=[],
        minds=inner,
    )
    cast = {name_key(mind.name): mind for mind in new.values()}
    restored = restore_minds(db, exported, Location(place.circle, None, None, None, story), cast, forms, now)
    entries = _copy_entries(db, place, place.in_story(story.id), last)
    _link_copies(db, entries | {line.id: restored.items[line.id] for line in lines})
    return story


def _copy_of(line: Message, present: Sequence[Mind]) -> NewMessage:
    return NewMessage(
        line.speaker, line.text, line.said_at, tuple(present), f"dk{line.id}", line.utc_offset, line.consent
    )


def _exported(line: Message) -> ExportedLine:
    """Give as much of a line as is needed to find its copy."""
    return ExportedLine(
        ref=line.id,
        id=f"dk{line.id}",
        time=line.said_at,
        speaker=line.speaker.name,
        text=None,
        present=[],
        scene=line.scene,
        person=line.speaker.person,
        own=False,
        remembered=True,
    )


def _link_copies(db: Connection, copies: Mapping[ItemId, ItemId]) -> None:
    for original, copy in copies.items():
        sources = {original: Role.CITED} | {
            copies[row.source_id]: Role(row.role)
            for row in find_rows(db, derivations, derived_id=original)
            if row.source_id in copies and Role(row.role).essential
        }
        link_sources(db, copy, sources)


def _copy_entries(db: Connection, old: Place, new: Place, last: Message) -> dict[ItemId, ItemId]:
    """Copy the players, and the author's note and who made each edit unless they came later."""
    behind_last = {row.source_id for row in find_rows(db, derivations, derived_id=last.id)}
    return {
        entry.id: add_entry(db, new, kind, entry.speaker, entry.text, entry.said_at, entry.consent)
        for kind in (EntryKind.PLAYER, EntryKind.NOTE, EntryKind.EDIT)
        for entry in read_entries(db, old, kind)
        if kind is EntryKind.PLAYER or entry.id < last.id or entry.id in behind_last
    }
