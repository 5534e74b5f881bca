"""Decides, without a model, which of the characters present speaks next."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex
from sqlalchemy import Connection, select

from dreamkin_bot.work.backlog import waiting_in
from dreamkin_memory.access import inner_gate
from dreamkin_memory.derivation import Role
from dreamkin_memory.ids import CharacterId, ItemId
from dreamkin_memory.minds import Mind
from dreamkin_memory.places import Place, cast_of
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages, traces


@dataclass(frozen=True)
class Floor:
    """One character's turn to answer."""

    speaker: Mind
    cast: tuple[Mind, ...]
    waiting: list[ItemId]
    last: bool  # whether these messages are then fully answered


def choose_speakers(cast: Sequence[Mind], said: str, spoke_last: CharacterId | None) -> list[Mind]:
    """Those who are named, in that order; otherwise whoever spoke last; otherwise the first of the cast."""
    named = [
        (found.start(), mind)
        for mind in cast
        if (found := regex.search(rf"(?i)(?<!\p{{Latin}}){regex.escape(mind.name)}(?!\p{{Latin}})", said))
    ]
    continuing = [mind for mind in cast if mind.character == spoke_last]
    return [mind for _, mind in sorted(named, key=lambda pair: pair[0])] or continuing or list(cast[:1])


def next_to_speak(db: Connection, place: Place) -> Floor | None:
    """A message that nobody now present witnessed goes on waiting for someone who did."""
    waiting = waiting_in(db, place.id)
    if not waiting:
        return None
    cast = cast_of(db, place)
    heard = {mind: inner_gate(mind).messages(db, messages.c.id.in_(waiting)) for mind in cast}
    newest = max((lines[-1].id for lines in heard.values() if lines), default=None)
    able = [mind for mind in cast if heard[mind] and heard[mind][-1].id == newest]
    if not able:
        return None
    answers = select(traces.c.mind_id).join(derivations, derivations.c.derived_id == traces.c.id)
    done = set(
        db.scalars(answers.where(derivations.c.source_id == newest, derivations.c.role == Role.ANSWERED))
    )
    replies = select(messages.c.character_id).filter_by(place_id=place.id).where(messages.c.character_id > 0)
    spoke_last = db.scalar(replies.order_by(messages.c.id.desc()).limit(1))
    chosen = choose_speakers(able, "\n".join(line.text for line in heard[able[0]]), spoke_last)
    speaker, *others = [mind for mind in chosen if mind.id not in done] or chosen[-1:]
    return Floor(speaker, tuple(cast), [line.id for line in heard[speaker]], last=not others)
