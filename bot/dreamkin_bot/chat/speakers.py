"""Decides, without a model, which of the characters present owe an answer to a message."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import regex
from sqlalchemy import Connection, func, select

from dreamkin_bot.chat.groups import place_settings
from dreamkin_bot.config.chat_sections import GroupSettings
from dreamkin_bot.platforms.events import Incoming
from dreamkin_memory.base.types import CharacterId, ItemId, PersonId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.store.rows import get_row
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import unanswered

_SPACED = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"  # scripts in which a name is a word of its own


@dataclass(frozen=True)
class Cues:
    """What there is to go on."""

    text: str
    replied_to: CharacterId | None = None
    in_exchange: Collection[CharacterId] = ()  # whom the speaker was just talking with
    spoke_last: CharacterId | None = None
    summoned: bool = False  # it is meant for the bot, whichever character that may be
    aside: bool = False  # it is meant for somebody else
    joins_in: bool = False


def choose_speakers(cast: Sequence[Mind], cues: Cues) -> list[Mind]:
    """Those named, in that order; or the one replied to; or those mid-exchange; or, if anyone, the last."""

    def among(characters: Collection[CharacterId | None]) -> list[Mind]:
        return [mind for mind in cast if mind.character in characters]

    if addressed := named_in(cues.text, cast) or among([cues.replied_to]):
        return addressed
    if cues.aside and not cues.summoned:
        return []
    anyone = among([cues.spoke_last]) or list(cast[:1])
    return among(cues.in_exchange) or (anyone if cues.summoned or cues.joins_in else [])


def named_in(text: str, cast: Sequence[Mind]) -> list[Mind]:
    found = {
        mind: match.start()
        for mind in cast
        if (match := regex.search(rf"(?i)(?<!{_SPACED}){regex.escape(mind.name)}(?!{_SPACED})", text))
    }
    return sorted(found, key=found.__getitem__)


def speaks_to(text: str, name: str) -> bool:
    """The name is in a question, or is set off as one calls someone. "According to Wren" is not for Wren."""
    name = regex.escape(name)
    calling = rf"(?:^|[\p{{P}}\n])\s*(?:(?:hey|hi|hello|oh|and|so|thanks) )?{name}\s*(?:[^\w\s'’]|$)"
    return bool(regex.search(rf"(?i){calling}|@{name}|{name}[^.!?\n]{{0,300}}[?？]", text))


def who_answers(
    db: Connection,
    settings: GroupSettings,
    place: Place,
    cast: Sequence[Mind],
    message: ItemId,
    incoming: Incoming,
    now: datetime,
) -> list[Mind]:
    """In a DM and in the terminal, every message is answered."""
    configured, in_a_crowd = place_settings(db, place), incoming.origin.venue is not None
    stale = in_a_crowd and now - incoming.said_at > timedelta(minutes=settings.stale_minutes)
    if configured.is_quiet(now) or stale:
        return []
    if incoming.origin.bot:
        return who_answers_back(db, settings, place, cast, incoming.text)
    if len(cast) == 1 and not in_a_crowd:
        return list(cast)
    line = get_row(db, messages, id=message)
    characters = select(messages.c.character_id).filter_by(place_id=place.id)
    since = incoming.said_at - timedelta(seconds=settings.exchange_seconds)
    rate = settings.join_in if configured.join_in is None else configured.join_in
    cues = Cues(
        incoming.text,
        replied_to=db.scalar(characters.filter_by(id=line.quoted_id)) if line.quoted_id else None,
        in_exchange=_in_exchange(db, place, line.person_id, message, since),
        spoke_last=db.scalar(
            characters.where(messages.c.character_id > 0).order_by(messages.c.id.desc()).limit(1)
        ),
        summoned=incoming.summons or not in_a_crowd,
        aside=incoming.aside,
        joins_in=random.Random(message).random() < rate,
    )
    return choose_speakers(cast, cues)


def who_answers_back(
    db: Connection, settings: GroupSettings, place: Place, others: Sequence[Mind], text: str
) -> list[Mind]:
    """The first whom a character or a bot speaks to, until they have gone on long enough with no person."""
    named = [mind for mind in named_in(text, others) if speaks_to(text, mind.name)][:1]
    if not named:
        return []
    here = messages.c.place_id == place.id
    by_people = select(messages.c.id).where(here, messages.c.person_id.is_not(None))
    last = db.scalar(by_people.order_by(messages.c.id.desc()).limit(1)) or 0
    run = db.execute(select(func.count()).where(here, messages.c.id > last)).scalar_one()
    return named if run <= settings.banter_turns else []


def _in_exchange(
    db: Connection, place: Place, person: PersonId, message: ItemId, since: datetime
) -> list[CharacterId]:
    """Who is about to answer this person's last line, or just has, unless another person has spoken since."""
    latest = select(*messages.c["id", "person_id", "character_id", "said_at"]).order_by(messages.c.id.desc())
    earlier = latest.where(messages.c.place_id == place.id, messages.c.id < message)
    previous = db.execute(earlier.where(messages.c.person_id.is_not(None)).limit(1)).first()
    if previous is None or previous.person_id != person:
        return []
    if owing := db.scalars(select(unanswered.c.character_id).filter_by(message_id=previous.id)).all():
        return list(owing)
    reply = db.execute(earlier.limit(1)).one()
    return [reply.character_id] if reply.character_id and reply.said_at >= since else []
