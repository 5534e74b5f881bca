"""Adds history to the log, with its own dates, inside the caller's transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.transfer.entry import GUESSED, Entry
from dreamkin_bot.transfer.redating import settle_dates
from dreamkin_bot.where import Where, locate
from dreamkin_memory.circles import join
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.log import Tally, Utterance, add_history
from dreamkin_memory.minds import Mind, enrol, wake
from dreamkin_memory.people import Person, name_key
from dreamkin_memory.places import Place, find_place, history_address, new_place
from dreamkin_memory.records import Speaker
from dreamkin_memory.store.rows import change_rows
from dreamkin_memory.store.tables.log import messages


@dataclass
class Report:
    """What one import has done so far."""

    minds: list[Mind] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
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
    minds = {name_key(name): wake(db, enrol(db, name), history.circle.id) for name in characters}
    speakers = {key: Speaker(mind.name, character=mind.character) for key, mind in minds.items()}
    if person and speakers.setdefault(name_key(person.name), Speaker(person.name, person.id)).character:
        raise DreamkinError(
            f"{person.name} is named as both the person and a character. Name each side once."
        )
    report.minds = list(minds.values())

    def utterance(entry: Entry) -> Utterance:
        key = name_key(entry.speaker)
        if key not in speakers:
            speakers[key] = _newcomer(db, history, entry.speaker, report)
        named = minds.keys() if entry.present is None else {name_key(name) for name in entry.present}
        report.not_named.update(name for name in entry.present or () if name_key(name) not in minds)
        return Utterance(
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
    utterances = [utterance(entry) for entry in distinct]
    report.tally += add_history(db, history, utterances) + Tally(known=len(entries) - len(distinct))
    if any(entry.expired for entry in entries):
        change_rows(db, messages, {"place_id": history.id, "text": ""}, text=None)
    if history.circle.person is None:
        _note_members(db, history, utterances)


def _newcomer(db: Connection, history: Place, name: str, report: Report) -> Speaker:
    if history.circle.person:
        report.strangers.add(name)
        return Speaker(name)
    member = locate(db, Where(user=name), create=True).person
    assert member is not None
    return Speaker(member.name, member.id)


def _note_members(db: Connection, history: Place, utterances: Sequence[Utterance]) -> None:
    latest_first = sorted(utterances, key=lambda utterance: utterance.said_at, reverse=True)
    for person, first_spoke in {each.speaker.person: each.said_at for each in latest_first}.items():
        if person:
            join(db, history.circle.id, person, first_spoke)
