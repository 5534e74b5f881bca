"""Adds history to the log, with its own dates, inside the caller's transaction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.transfer.entry import Entry
from dreamkin_bot.where import terminal_account
from dreamkin_memory.circles import join
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.log import Tally, Utterance, add_history
from dreamkin_memory.minds import Mind, enrol, wake
from dreamkin_memory.people import Person, find_person, meet, name_key
from dreamkin_memory.places import Place, find_place, history_address, new_place
from dreamkin_memory.records import Speaker
from dreamkin_memory.store import batches


@dataclass
class Report:
    minds: list[Mind]
    tally: Tally = field(default_factory=Tally)
    empty: int = 0
    strangers: set[str] = field(default_factory=set)  # speakers in a DM who are neither side of it
    not_named: set[str] = field(default_factory=set)  # witnesses that the import does not name


def import_history(
    db: Connection, entries: Iterable[Entry], place: Place, person: Person | None, characters: Sequence[str]
) -> Report:
    """Speakers are matched by name: to a character, to `person`, or in a group to a person of that name."""
    address = history_address(place)
    history = find_place(db, address) or new_place(db, address, place.name, place.circle)
    minds = {name_key(name): wake(db, enrol(db, name), history.circle.id) for name in characters}
    speakers = {key: Speaker(mind.name, character=mind.character) for key, mind in minds.items()}
    if person and speakers.setdefault(name_key(person.name), Speaker(person.name, person.id)).character:
        raise DreamkinError(
            f"{person.name} is named as both the person and a character. Name each side once."
        )
    report = Report(list(minds.values()))

    def utterance(entry: Entry) -> Utterance:
        key = name_key(entry.speaker)
        if key not in speakers:
            speakers[key] = _newcomer(db, history, entry.speaker, report)
        named = minds.keys() if entry.present is None else {name_key(name) for name in entry.present}
        report.not_named.update(name for name in entry.present or () if name_key(name) not in minds)
        offset = entry.said_at.utcoffset()
        return Utterance(
            speaker=speakers[key],
            text=entry.text,
            said_at=entry.said_at,
            present=tuple(mind for name, mind in minds.items() if name in named),
            outside_id=entry.outside_id,
            utc_offset=int(offset.total_seconds() // 60) if offset else None,
        )

    for batch in batches(_distinct(entries, report), 2000):
        utterances = [utterance(entry) for entry in batch]
        report.tally += add_history(db, history, utterances)
        if history.circle.person is None:
            _note_members(db, history, utterances)
    return report


def _newcomer(db: Connection, history: Place, name: str, report: Report) -> Speaker:
    if history.circle.person:
        report.strangers.add(name)
        return Speaker(name)
    account = terminal_account(name)
    return Speaker(name, (find_person(db, account) or meet(db, account, name)).id)


def _note_members(db: Connection, history: Place, utterances: Sequence[Utterance]) -> None:
    latest_first = sorted(utterances, key=lambda utterance: utterance.said_at, reverse=True)
    for person, first_spoke in {each.speaker.person: each.said_at for each in latest_first}.items():
        if person:
            join(db, history.circle.id, person, first_spoke)


def _distinct(entries: Iterable[Entry], report: Report) -> Iterator[Entry]:
    """A message is identified by its id and time, so two that differ must not share both."""
    seen: dict[tuple[str, datetime], int] = {}
    for entry in entries:
        identity, content = (entry.outside_id, entry.said_at), hash((entry.speaker, entry.text))
        if not entry.text.strip():
            report.empty += 1
        elif identity not in seen:
            seen[identity] = content
            yield entry
        elif seen[identity] == content:
            report.tally += Tally(known=1)
        else:
            raise DreamkinError(
                f"{entry.origin}: an earlier message has the same id and time. "
                "Give each its own id. Nothing was imported."
            )
