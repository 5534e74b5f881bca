"""Adds history to the log, with its own dates, inside the caller's transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from dreamkin_bot.chat.story_parts import DICE
from dreamkin_bot.config.where import read_where
from dreamkin_bot.transfer.entries import GUESSED, Entry, dated_id
from dreamkin_memory import (
    Connection,
    DreamkinError,
    ImportCounts,
    Mind,
    NewMessage,
    Person,
    Place,
    Speaker,
    add_history,
    as_player,
    ensure_character,
    ensure_mind,
    find_place,
    history_address,
    imported_at,
    join_circle,
    locate,
    mark_expired,
    name_key,
    new_place,
    redate,
)


@dataclass
class Report:
    """What one import has done so far."""

    minds: list[Mind] = field(default_factory=list)
    tally: ImportCounts = field(default_factory=ImportCounts)
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    strangers: set[str] = field(default_factory=set)  # speakers in a DM who are neither side of it
    not_named: set[str] = field(default_factory=set)  # witnesses that the import does not name
    guess: Entry | None = None  # the first whose date is one
    future: Entry | None = None  # the first that is dated after tomorrow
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
    """Add entries to the log.

    Speakers are matched by name: to a character, to `person`, or in a group to a person of that name.
    """
    address = history_address(place)
    history = (find_place(db, address) or new_place(db, address, place.name, place.circle)).in_story(
        place.story
    )
    minds = {
        name_key(name): ensure_mind(db, ensure_character(db, name), history.circle.id, place.story)
        for name in characters
    }
    speakers = {key: Speaker(mind.name, character=mind.character) for key, mind in minds.items()}
    if person and speakers.setdefault(name_key(person.name), Speaker(person.name, person.id)).character:
        raise DreamkinError(
            f"{person.name} is named as both the person and a character. Name each side once."
        )
    if person and place.story:
        speakers[name_key(person.name)] = as_player(db, place, person.id, person.name)
    if place.story:
        speakers.setdefault(name_key(DICE), Speaker(DICE, person.id if person else None))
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
    tomorrow = now + timedelta(days=1)
    report.future = report.future or next((each for each in entries if each.said_at > tomorrow), None)
    distinct = {(entry.outside_id, entry.said_at): entry for entry in entries}.values()
    new_messages = [message(entry) for entry in distinct]
    report.tally += add_history(db, history, new_messages) + ImportCounts(known=len(entries) - len(distinct))
    if any(entry.expired for entry in entries):
        mark_expired(db, history)
    if history.circle.person is None:
        _note_members(db, history, new_messages)


def _newcomer(db: Connection, history: Place, name: str, report: Report) -> Speaker:
    if history.circle.person:
        report.strangers.add(name)
        return Speaker(name)
    member = locate(db, read_where(user=name), create=True).person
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
    """Match entries to lines that were imported before with a guessed date.

    A sure date corrects a guess in the log, and a guess gives way to whatever the log has.

    Return the entries as they are to be imported, and how many logged messages have moved.
    """
    logged = imported_at(db, history, {time for entry in entries for time in entry.readings})
    settled, moved = [], 0
    for entry in entries:
        marks = ("", GUESSED) if entry.guessed else (GUESSED,)
        keys = [(mark + dated_id(time, entry.outside_id), time) for mark in marks for time in entry.readings]
        key = next((key for key in keys if key in logged), None)
        if key and entry.guessed:
            entry = replace(entry, outside_id=key[0], said_at=key[1])
        elif key and (entry.outside_id, entry.said_at) not in logged:
            moved += redate(
                db, history, logged.pop(key), entry.outside_id, entry.said_at, entry.utc_offset, now
            )
        settled.append(entry)
    return settled, moved
