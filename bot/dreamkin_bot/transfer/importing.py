"""Adds history to the log, with its own dates, inside the caller's transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_bot.transfer.entries import GUESSED, Entry, dated_id
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.log.appending import ImportCounts, NewMessage, add_history
from dreamkin_memory.log.circles import join_circle
from dreamkin_memory.log.locations import Where, locate
from dreamkin_memory.log.minds import Mind, ensure_character, ensure_mind
from dreamkin_memory.log.people import Person, name_key
from dreamkin_memory.log.places import Place, find_place, history_address, new_place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.log.scenes import scene_for
from dreamkin_memory.privacy.erasure import revise_message
from dreamkin_memory.store.rows import AnyRow, change_rows
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.transactions import batches


@dataclass
class Report:
    """What one import has done so far."""

    minds: list[Mind] = field(default_factory=list)
    tally: ImportCounts = field(default_factory=ImportCounts)
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    strangers: set[str] = field(default_factory=set)  # speakers in a DM who are neither side of it
    not_named: set[str] = field(default_factory=set)  # witnesses that the import does not name
    guess: Entry | None = None  # the first whose date is one
    redated: int = 0


def import_history(
    db: Connection,
    entries: Sequence[Entry],
    place: Place,
    person: Person | None,
    characters: Sequence[str],
    report: Report,
    now: datetime,
) -> None:
    """Speakers are matched by name: to a character, to `person`, or in a group to a person of that name."""
    address = history_address(place)
    history = find_place(db, address) or new_place(db, address, place.name, place.circle)
    minds = {
        name_key(name): ensure_mind(db, ensure_character(db, name), history.circle.id) for name in characters
    }
    speakers = {key: Speaker(mind.name, character=mind.character) for key, mind in minds.items()}
    if person and speakers.setdefault(name_key(person.name), Speaker(person.name, person.id)).character:
        raise DreamkinError(
            f"{person.name} is named as both the person and a character. Name each side once."
        )
    report.minds = list(minds.values())

    def message(entry: Entry) -> NewMessage:
        key = name_key(entry.speaker)
        if key not in speakers:
            speakers[key] = _newcomer(db, history, entry.speaker, report)
        named = minds.keys() if entry.present is None else {name_key(name) for name in entry.present}
        report.not_named.update(name for name in entry.present or () if name_key(name) not in minds)
        return NewMessage(
            speaker=speakers[key],
            text=entry.text,
            said_at=entry.said_at,
            present=tuple(mind for name, mind in minds.items() if name in named),
            outside_id=entry.outside_id,
            utc_offset=entry.utc_offset,
        )

    entries, moved = settle_dates(db, history, entries, now)
    report.redated += moved
    report.guess = report.guess or next(
        (each for each in entries if each.outside_id[:1] == GUESSED and each.guessed), None
    )
    distinct = {(entry.outside_id, entry.said_at): entry for entry in entries}.values()
    new_messages = [message(entry) for entry in distinct]
    report.tally += add_history(db, history, new_messages) + ImportCounts(known=len(entries) - len(distinct))
    if any(entry.expired for entry in entries):
        change_rows(db, messages, {"place_id": history.id, "text": ""}, text=None)
    if history.circle.person is None:
        _note_members(db, history, new_messages)


def _newcomer(db: Connection, history: Place, name: str, report: Report) -> Speaker:
    if history.circle.person:
        report.strangers.add(name)
        return Speaker(name)
    member = locate(db, Where(user=name), create=True).person
    assert member is not None
    return Speaker(member.name, member.id)


def _note_members(db: Connection, history: Place, new_messages: Sequence[NewMessage]) -> None:
    latest_first = sorted(new_messages, key=lambda message: message.said_at, reverse=True)
    for person, first_spoke in {each.speaker.person: each.said_at for each in latest_first}.items():
        if person:
            join_circle(db, history.circle.id, person, first_spoke)


def settle_dates(
    db: Connection, history: Place, entries: Sequence[Entry], now: datetime
) -> tuple[list[Entry], int]:
    """A sure date corrects a guess in the log, and a guess gives way to whatever the log has.

    Return the entries as they are to be imported, and how many logged messages have moved.
    """
    times = {time for entry in entries for time in entry.readings}
    here = select(messages).filter_by(place_id=history.id)
    logged = {
        (row.outside_id, row.said_at): row
        for batch in batches(times)
        for row in db.execute(here.where(messages.c.said_at.in_(batch)))
    }
    settled, moved = [], 0
    for entry in entries:
        marks = ("", GUESSED) if entry.guessed else (GUESSED,)
        keys = [(mark + dated_id(time, entry.outside_id), time) for mark in marks for time in entry.readings]
        key = next((key for key in keys if key in logged), None)
        if key and entry.guessed:
            entry = replace(entry, outside_id=key[0], said_at=key[1])
        elif key and (entry.outside_id, entry.said_at) not in logged:
            moved += _correct(db, history, logged.pop(key), entry, now)
        settled.append(entry)
    return settled, moved


def _correct(db: Connection, history: Place, row: AnyRow, entry: Entry, now: datetime) -> bool:
    """A tombstone is corrected too, so that what was erased stays so."""
    change_rows(db, messages, {"id": row.id}, outside_id=entry.outside_id)
    if row.said_at == entry.said_at:
        return False
    revise_message(db, row.id, row.text or "", now, redated=True)  # what was dreamt from it bears its date
    scene = scene_for(db, history, entry.said_at, entry.said_at, imported=True)
    dated = {"said_at": entry.said_at, "utc_offset": entry.utc_offset, "scene_id": scene}
    change_rows(db, messages, {"id": row.id}, **dated)
    return row.text is not None
