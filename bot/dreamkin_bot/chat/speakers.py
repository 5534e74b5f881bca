"""Step 2. Decides, without a model, which of the characters present owe an answer to a message."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import regex

from dreamkin_bot.config.chat_sections import GroupSettings
from dreamkin_bot.platforms.events import Incoming
from dreamkin_memory import (
    CharacterId,
    Connection,
    ItemId,
    Mind,
    Place,
    character_replied_to,
    characters_in_exchange,
    last_character_to_speak,
    lines_since_a_person,
    place_settings,
)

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
    """Choose who answers.

    Those named, in that order; or the one replied to; or those mid-exchange; or, if anyone, the last.
    """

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
    """Whether a text addresses a character.

    The name is in a question, or is set off as one calls someone. "According to Wren" is not for Wren.
    """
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
    """Decide which characters owe a message an answer.

    In a DM and in the terminal, every message is answered.
    """
    configured, in_a_crowd = place_settings(db, place), incoming.origin.venue is not None
    stale = in_a_crowd and now - incoming.said_at > timedelta(minutes=settings.stale_minutes)
    if configured.is_quiet(now) or stale:
        return []
    if incoming.origin.bot:
        return who_answers_back(db, settings, place, cast, incoming.text)
    if len(cast) == 1 and not in_a_crowd:
        return list(cast)
    since = incoming.said_at - timedelta(seconds=settings.exchange_seconds)
    rate = settings.join_in if configured.join_in is None else configured.join_in
    cues = Cues(
        incoming.text,
        replied_to=character_replied_to(db, message),
        in_exchange=characters_in_exchange(db, place, message, since),
        spoke_last=last_character_to_speak(db, place.id),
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
    return named if lines_since_a_person(db, place.id) <= settings.banter_turns else []
