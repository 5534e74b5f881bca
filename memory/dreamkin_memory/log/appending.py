"""Writes messages to the log, each with the minds that witnessed it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.text import whole_characters
from dreamkin_memory.base.types import ItemId, MindId, SceneId
from dreamkin_memory.log.derivation import ItemKind, new_item
from dreamkin_memory.log.minds import Mind, note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Consent, Speaker, label_of
from dreamkin_memory.log.scenes import SCENE_PAUSE, revise_scenes, scene_for
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.conversations import items, messages, of_story, witnesses
from dreamkin_memory.store.transactions import batches

TEXT_LIMIT = 100_000  # characters in one message
_CLOCK_SLACK = timedelta(minutes=1)
_LAST_SAID = (
    select(messages.c.said_at)
    .where(messages.c.place_id == bindparam("place"))
    .order_by(messages.c.id.desc())
    .limit(1)
)
_DELIVERED = select(messages.c.id).where(
    messages.c.place_id == bindparam("place"), messages.c.outside_id == bindparam("outside_id")
)


@dataclass(frozen=True)
class NewMessage:
    """A message on its way into the log."""

    speaker: Speaker
    text: str
    said_at: datetime
    present: tuple[Mind, ...]
    outside_id: str | None = None
    utc_offset: int | None = None
    consent: Consent = Consent.GIVEN
    quoted: ItemId | None = None


@dataclass(frozen=True)
class ImportCounts:
    added: int = 0
    known: int = 0
    erased: int = 0

    def __add__(self, other: "ImportCounts") -> "ImportCounts":
        return ImportCounts(self.added + other.added, self.known + other.known, self.erased + other.erased)


def log_message(db: Connection, place: Place, utterance: NewMessage) -> ItemId | None:
    """Log a message as it arrives. Return None if it has been delivered before, erased since or not."""
    if utterance.outside_id and db.scalar(
        _DELIVERED, {"place": place.id, "outside_id": utterance.outside_id}
    ):
        return None
    return append_message(db, place, utterance)


def append_message(db: Connection, place: Place, utterance: NewMessage) -> ItemId:
    """Log a message that cannot be a repeat, such as one that no platform delivered."""
    # A platform's clock may be coarser than ours or behind it, which would put an answer before its question.
    previous = db.scalar(_LAST_SAID, {"place": place.id})
    if previous and previous - _CLOCK_SLACK < utterance.said_at < previous:
        utterance = replace(utterance, said_at=previous)
    scene = scene_for(db, place, utterance.said_at, utterance.said_at, imported=False)
    return _append(db, place, scene, [utterance])[0]


def add_history(db: Connection, place: Place, history: Sequence[NewMessage]) -> ImportCounts:
    """Log messages from the past. One that the circle has, by id and time, only gains new witnesses."""
    times = {utterance.said_at for utterance in history}
    query = select(*messages.c["id", "outside_id", "said_at", "scene_id"], items.c.erased_at).join(items)
    logged = {
        (label_of(row.id, row.outside_id), row.said_at): row
        for batch in batches(times)
        for row in db.execute(
            query.where(
                messages.c.circle_id == place.circle.id,
                of_story(place.story),
                messages.c.said_at.in_(batch),
            )
        )
    }
    new, erased = [], 0
    for utterance in history:
        row = logged.get((utterance.outside_id or "", utterance.said_at))
        if row is None:
            new.append(utterance)
        elif row.erased_at:
            erased += 1
        else:
            had = set(db.scalars(select(witnesses.c.mind_id).filter_by(message_id=row.id)))
            if newcomers := tuple(mind for mind in utterance.present if mind.id not in had):
                add_witnesses(db, place, {row.id: newcomers})
                revise_scenes(db, [row.scene_id])
    for run in _runs(sorted(new, key=lambda utterance: utterance.said_at)):
        _append(db, place, scene_for(db, place, run[0].said_at, run[-1].said_at, imported=True), run)
    return ImportCounts(added=len(new), known=len(history) - len(new) - erased, erased=erased)


def require_fit(text: str) -> None:
    if len(text) > TEXT_LIMIT:
        raise DreamkinError(f"A message can hold {TEXT_LIMIT:,} characters at most. Send it in parts.")


def _runs(history: Sequence[NewMessage]) -> Iterator[list[NewMessage]]:
    run: list[NewMessage] = []
    for utterance in history:
        if run and utterance.said_at - run[-1].said_at > SCENE_PAUSE:
            yield run
            run = []
        run.append(utterance)
    if run:
        yield run


def _append(db: Connection, place: Place, scene: SceneId, run: Sequence[NewMessage]) -> list[ItemId]:
    for utterance in run:
        require_fit(utterance.text)
    logged = {new_item(db, ItemKind.MESSAGE): utterance for utterance in run}
    rows = [
        {
            "id": message,
            "place_id": place.id,
            "circle_id": place.circle.id,
            "story_id": place.story,
            "scene_id": scene,
            "person_id": utterance.speaker.person,
            "character_id": utterance.speaker.character,
            "speaker": utterance.speaker.name,
            "text": whole_characters(utterance.text),
            "said_at": utterance.said_at,
            "utc_offset": utterance.utc_offset,
            "outside_id": utterance.outside_id,
            "consent": utterance.consent,
            "quoted_id": utterance.quoted,
        }
        for message, utterance in logged.items()
    ]
    add_rows(db, messages, *rows)
    add_witnesses(db, place, {message: utterance.present for message, utterance in logged.items()})
    return list(logged)


def add_witnesses(db: Connection, place: Place, present: dict[ItemId, tuple[Mind, ...]]) -> None:
    heard: dict[MindId, list[ItemId]] = defaultdict(list)
    for message, minds in present.items():
        for mind in set(minds):
            if (mind.circle, mind.story) != (place.circle.id, place.story):
                raise ValueError("only a mind of the place's own circle and story can witness a message")
            heard[mind.id].append(message)
    for witness_id, its_messages in heard.items():
        add_rows(db, witnesses, *({"mind_id": witness_id, "message_id": each} for each in its_messages))
        note_changes(db, witness_id, its_messages)
