"""Step 2. Decides, without a model, which of the characters present owe an answer to a message."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_bot.chat.addressing import Mention, MentionKind, find_mentions, in_character
from dreamkin_bot.chat.name_forms import short_names
from dreamkin_bot.chat.story_parts import narrator_among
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
    person_called,
    place_settings,
    server_settings,
)


@dataclass(frozen=True)
class Cues:
    """What there is to go on."""

    mentions: Mapping[str, Mention]  # by a character's name, in order
    replied_to: CharacterId | None = None
    in_exchange: Collection[CharacterId] = ()  # whom the speaker was just talking with
    spoke_last: CharacterId | None = None
    summoned: bool = False  # it is meant for the bot, whichever character that may be
    aside: bool = False  # it is meant for somebody else
    joins_in: bool = False


def choose_speakers(cast: Sequence[Mind], cues: Cues) -> list[Mind]:
    """Choose who answers.

    The first of these that there is: those spoken to, the one replied to, a narrator, those in an exchange
    with the speaker, and, if the message is to be answered at all, whoever spoke last.
    """

    def among(characters: Collection[CharacterId | None]) -> list[Mind]:
        return [mind for mind in cast if mind.character in characters]

    if addressed := _addressed(cast, cues.mentions, MentionKind.NAMED) or among([cues.replied_to]):
        return addressed
    if cues.aside and not cues.summoned:
        return []
    if narrator := narrator_among(cast):
        return [narrator]
    talking = [mind for mind in among(cues.in_exchange) if cues.summoned or mind.name not in cues.mentions]
    anyone = among([cues.spoke_last]) or list(cast[:1])
    return talking or (anyone if cues.summoned or cues.joins_in else [])


def _addressed(cast: Sequence[Mind], mentions: Mapping[str, Mention], at_least: MentionKind) -> list[Mind]:
    return [
        mind for name, how in mentions.items() for mind in cast if mind.name == name and how.kind >= at_least
    ]


def _mentions(db: Connection, place: Place, cast: Sequence[Mind], text: str) -> dict[str, Mention]:
    aliases = server_settings(db, place.server).aliases if place.server else {}
    taken = [
        part for mind in cast for part in short_names(mind.name) if person_called(db, place.circle, part)
    ]
    return find_mentions(text, [mind.name for mind in cast], aliases, taken)


def may_be_for(db: Connection, place: Place, cast: Sequence[Mind], text: str) -> bool:
    """Whether a line names a character in any way, or steps out of a role-play."""
    return in_character(text) != text.strip() or bool(_mentions(db, place, cast, text))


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

    In a DM and in the terminal, every message is answered, and so is a move in a story.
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
    words = in_character(incoming.text) if in_a_crowd and not incoming.summons else incoming.text
    if incoming.text and not words:
        return []
    # The reply that it quotes may have expired, as one to someone who is not remembered does.
    signed = next((mind.character for mind in cast if mind.name == incoming.replied_speaker), None)
    cues = Cues(
        _mentions(db, place, cast, words),
        replied_to=character_replied_to(db, message) or signed,
        in_exchange=characters_in_exchange(db, place, message, since),
        spoke_last=last_character_to_speak(db, place.id),
        summoned=incoming.summons or not in_a_crowd or bool(place.story and not incoming.aside),
        aside=incoming.aside,
        joins_in=random.Random(message).random() < rate,
    )
    return choose_speakers(cast, cues)


def who_answers_back(
    db: Connection, settings: GroupSettings, place: Place, others: Sequence[Mind], text: str
) -> list[Mind]:
    """The first whom a character or a bot speaks to, until they have gone on long enough with no person."""
    named = _addressed(others, _mentions(db, place, others, text), MentionKind.CALLED)[:1] if others else []
    if not named:
        return []
    return named if lines_since_a_person(db, place.id) <= settings.banter_turns else []
