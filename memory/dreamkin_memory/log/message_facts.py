"""Facts about logged messages, such as who spoke and when. Their words are read through the gate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select, union_all, update

from dreamkin_memory.base.types import CharacterId, CircleId, ItemId, PersonId, PlaceId
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.minds import Mind, minds_among, note_changes
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import Place, find_place
from dreamkin_memory.store.rows import (
    add_rows,
    among_ids,
    change_rows,
    drop_rows,
    find_row,
    find_rows,
    get_row,
)
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.conversations import (
    attachments,
    derivations,
    items,
    messages,
    traces,
    witnesses,
)
from dreamkin_memory.store.tables.knowledge import vectors
from dreamkin_memory.store.tables.operations import deliveries

_LATEST = 200  # messages
_HEARD = (
    select(messages.c.id)
    .join(witnesses)
    .where(witnesses.c.mind_id == bindparam("mind"), messages.c.id <= bindparam("through"))
)
_HEARD_IN_PLACE, _HEARD_IN_STORY = (
    select(func.count()).select_from(_HEARD.where(column == bindparam("where")).limit(1000).subquery())
    for column in messages.c["place_id", "story_id"]
)
_PERCEIVED = (
    select(attachments.c.message_id)
    .where(among_ids(attachments.c.message_id, "ids"), attachments.c.perceived)
    .limit(1)
)


def find_message(db: Connection, place: Place, outside_id: str | None) -> ItemId | None:
    """Find a person's message, or the reply that a message is part of, by its platform's id."""
    if outside_id is None:
        return None
    key = {"place_id": place.id, "outside_id": outside_id}
    found: ItemId | None = db.scalar(select(messages.c.id).filter_by(**key).limit(1))
    return found or db.scalar(select(deliveries.c.message_id).filter_by(**key))


def latest_logged(db: Connection, where: Address) -> list[str]:
    if (place := find_place(db, where)) is None:
        return []
    kept = select(*messages.c["id", "outside_id"]).filter_by(place_id=place.id)
    latest = kept.where(messages.c.text.is_not(None)).order_by(messages.c.id.desc()).limit(_LATEST).subquery()
    said = select(latest.c.outside_id).where(latest.c.outside_id.is_not(None))
    sent = select(deliveries.c.outside_id).where(deliveries.c.message_id.in_(select(latest.c.id)))
    return list(db.scalars(union_all(said, sent)))


@dataclass(frozen=True)
class OwnMessage:
    """A person's message as it is logged, for carrying out their own edit of it. It never feeds a prompt."""

    id: ItemId
    revision: int
    place: Place
    circle: CircleId
    person: PersonId | None
    text: str
    attachment_lines: int


def find_own_message(db: Connection, where: Address, outside_id: str | None) -> OwnMessage | None:
    """Find a message by its platform's id. None if it is a character's, or its text is gone."""
    place = find_place(db, where)
    row = find_row(db, messages, id=find_message(db, place, outside_id)) if place else None
    if place is None or row is None or row.text is None or row.character_id is not None:
        return None
    attached, revision = find_row(db, attachments, message_id=row.id), get_row(db, items, id=row.id).revision
    return OwnMessage(
        row.id,
        revision,
        place.in_story(row.story_id),
        row.circle_id,
        row.person_id,
        row.text,
        attached.lines if attached else 0,
    )


def relabel_message(db: Connection, message: ItemId, outside_id: str | None, speaker: str, text: str) -> None:
    """Note that a message was reposted for its sender, under another name and id. Its answers stay."""
    change_rows(db, messages, {"id": message}, outside_id=outside_id, speaker=speaker, text=text)
    db.execute(update(items).filter_by(id=message).values(revision=items.c.revision + 1))
    drop_rows(db, vectors, item_id=message)
    for row in find_rows(db, witnesses, message_id=message):
        note_changes(db, row.mind_id, [message])


def find_sent_reply(db: Connection, within: Address, outside_id: str) -> tuple[Address, ItemId] | None:
    """Find a character's reply by its platform's id, in a place or one of its topics, and say where it is."""
    if (place := find_place(db, within)) is None:
        return None
    here = (places.c.id == place.id) | (places.c.parent_id == place.id)
    sent = select(places.c.outside_id, deliveries.c.message_id).join_from(places, deliveries).where(here)
    row = db.execute(sent.where(deliveries.c.outside_id == outside_id)).first()
    return None if row is None else (Address(within.platform, row.outside_id), row.message_id)


def note_attachments(db: Connection, message: ItemId, lines: int, *, perceived: bool | None = None) -> None:
    """Record how many of a message's last lines stand for attachments, and whether a model wrote any."""
    values = {"lines": lines} | ({} if perceived is None else {"perceived": perceived})
    if not lines:
        drop_rows(db, attachments, message_id=message)
    elif not change_rows(db, attachments, {"message_id": message}, **values):
        add_rows(db, attachments, {"message_id": message, "perceived": False} | values)


def any_perceived(db: Connection, among: Sequence[ItemId]) -> bool:
    """Whether any of these messages holds a described image or a transcribed voice note."""
    return db.scalar(_PERCEIVED, {"ids": list(among)}) is not None


def was_answered(db: Connection, message: ItemId) -> bool:
    return find_row(db, derivations, source_id=message, role=Role.ANSWERED) is not None


def count_messages(db: Connection) -> int:
    return db.execute(select(func.count(messages.c.id))).scalar_one()


def last_heard_at(db: Connection, place: PlaceId) -> datetime | None:
    """When the latest message that came from a platform was said in a place."""
    latest = select(func.max(messages.c.said_at)).where(messages.c.outside_id.is_not(None))
    found: datetime | None = db.scalar(latest.where(messages.c.place_id == place))
    return found


def last_private_message(
    db: Connection, person: PersonId, platforms: Collection[str]
) -> tuple[ItemId, PlaceId, datetime] | None:
    """Find a person's latest DM on any of these platforms: its id, its place and its time."""
    theirs = select(*messages.c["id", "place_id", "said_at"]).filter_by(
        person_id=person, circle_id=dm_circle(db, person).id
    )
    live = theirs.join(places, places.c.id == messages.c.place_id).where(places.c.platform.in_(platforms))
    row = db.execute(live.order_by(messages.c.id.desc()).limit(1)).first()
    return None if row is None else (row.id, row.place_id, row.said_at)


def person_who_said(db: Connection, message: ItemId) -> PersonId | None:
    person: PersonId | None = get_row(db, messages, id=message).person_id
    return person


def character_replied_to(db: Connection, message: ItemId) -> CharacterId | None:
    line = get_row(db, messages, id=message)
    quoted = find_row(db, messages, id=line.quoted_id, place_id=line.place_id) if line.quoted_id else None
    return quoted.character_id if quoted else None


def last_character_to_speak(db: Connection, place: PlaceId) -> CharacterId | None:
    spoken = select(messages.c.character_id).filter_by(place_id=place).where(messages.c.character_id > 0)
    found: CharacterId | None = db.scalar(spoken.order_by(messages.c.id.desc()).limit(1))
    return found


def lines_since_a_person(db: Connection, place: PlaceId) -> int:
    """Count what characters and bots have said in a place since a person last spoke there."""
    here = messages.c.place_id == place
    by_people = select(messages.c.id).where(here, messages.c.person_id.is_not(None))
    last = db.scalar(by_people.order_by(messages.c.id.desc()).limit(1)) or 0
    return db.execute(select(func.count()).where(here, messages.c.id > last)).scalar_one()


def is_greeting(db: Connection, message: ItemId) -> bool:
    """Whether a character's message was made from nothing: no prompt, and no message that it answers."""
    trace = find_row(db, traces, id=message)
    return bool(trace and not trace.forgotten and not find_row(db, derivations, derived_id=message))


def witnesses_of(db: Connection, message: ItemId) -> list[Mind]:
    return minds_among(db, (row.mind_id for row in find_rows(db, witnesses, message_id=message)))


def count_heard(db: Connection, mind: Mind, through: ItemId) -> int:
    """Count the messages that a mind has heard up to one, in its place or story. It stops at 1,000."""
    query = _HEARD_IN_STORY if mind.story else _HEARD_IN_PLACE
    where = mind.story or get_row(db, messages, id=through).place_id
    return db.execute(query, {"where": where, "mind": mind.id, "through": through}).scalar_one()
