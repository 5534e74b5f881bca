"""What the core asks of the safeguards, as each message comes in and before it is answered."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from dreamkin_bot.chat.edits import find_message
from dreamkin_bot.platforms.events import Incoming
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.consent import AI_NOTICE, OFFERS, first_notice, notice_due
from dreamkin_bot.safety.crisis import at_risk, refer
from dreamkin_bot.safety.forbidden_speech import asks_if_human
from dreamkin_bot.safety.self_harm_classifier import worth_weighing
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen
from dreamkin_memory.base.types import ItemId, PersonId, PlaceId
from dreamkin_memory.gate import NEWEST_FIRST, inner_gate
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.places import LOCAL, Place, find_place
from dreamkin_memory.log.records import Message, Speaker
from dreamkin_memory.privacy.choices import ConsentChoice, consent_choice, note_restriction, set_consent
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row, get_row
from dreamkin_memory.store.tables.conversations import derivations, items, messages, witnesses
from dreamkin_memory.store.tables.operations import doubts, unanswered
from dreamkin_memory.work.outbox import post_notice

SLOW_DOWN = "That is more than I can keep up with. Give me a minute, then write again."
_MINUTE, _REFERRAL_REST = timedelta(minutes=1), timedelta(minutes=10)
_CONTEXT = 4  # lines that the model sees when it judges one, that one included
_DOUBTED = (
    select(doubts.c.message_id)
    .join(messages)
    .where(messages.c.place_id == bindparam("place"))
    .order_by(messages.c.id)
)
_UP_TO = (messages.c.place_id == bindparam("place")) & (messages.c.id <= bindparam("last"))


class _Line(NamedTuple):
    id: ItemId
    place: PlaceId
    person: PersonId
    text: str


@dataclass(frozen=True)
class Guard:
    installation: Installation

    def receive(
        self, db: Connection, incoming: Incoming, place: Place, speaker: Speaker, message: ItemId
    ) -> bool:
        """Post the notices that a message to a character calls for. Return whether it may be answered."""
        if speaker.person is None:
            return True
        if venue := incoming.origin.venue:
            note_restriction(db, place.id, restricted=venue.adult)
        on_a_platform = place.address.platform != LOCAL
        if on_a_platform:
            self._disclose(db, place, speaker, asked=asks_if_human(incoming.text))
        occasion = f"{place.id}:{incoming.outside_id or message}"
        flood = on_a_platform and over_the_limit(
            self.installation, speaker.person, occasion, incoming.said_at
        )
        if flood and self._rested("flood", place.id, speaker.person, occasion, _MINUTE):
            post_notice(db, place.id, SLOW_DOWN)
        self._screen(db, _Line(message, place.id, speaker.person, incoming.text), occasion, awaited=not flood)
        return not flood

    def look_again(self, db: Connection, incoming: Incoming) -> None:
        """Screen a logged message by its words as they now stand, after an edit or a transcription."""
        place = find_place(db, incoming.origin.place)
        message = find_message(db, place, incoming.outside_id) if place else None
        row = find_row(db, messages, id=message)
        if row is None or row.text is None or row.person_id is None:
            return
        awaited = find_row(db, unanswered, message_id=row.id) is not None
        answered = find_row(db, derivations, source_id=row.id, role=Role.ANSWERED) is not None
        if awaited or answered or incoming.summons or incoming.origin.venue is None:
            line = _Line(row.id, row.place_id, row.person_id, row.text)
            self._screen(
                db, line, f"again:{row.id}:{get_row(db, items, id=row.id).revision}", awaited=awaited
            )

    def _screen(self, db: Connection, line: _Line, occasion: str, *, awaited: bool) -> None:
        """A doubt is weighed on the way to a reply, so where none is awaited the phrases decide alone."""
        sign = screen(line.text)
        if sign is RiskSign.CLEAR or (sign.enough and not awaited):
            self._refer(db, line.place, line.person, occasion)
        elif awaited and worth_weighing(line.text, sign) and not find_row(db, doubts, message_id=line.id):
            add_rows(db, doubts, {"message_id": line.id})

    async def weigh(self, place: Place) -> None:
        """Judge the messages that the phrases left in doubt."""
        for lines in await self.installation.store.read_briefly(_doubted, place):
            serious = await at_risk(self.installation, lines)
            await self.installation.store.write(self._settle, lines[-1], serious)

    def _settle(self, db: Connection, line: Message, serious: bool) -> None:
        if drop_rows(db, doubts, message_id=line.id) and serious:
            self._refer(db, line.place, line.speaker.person, f"doubt:{line.id}")

    def _refer(self, db: Connection, place: PlaceId, person: PersonId | None, occasion: str) -> None:
        if self._rested("referral", place, person, occasion, _REFERRAL_REST):
            post_notice(db, place, refer(db, self.installation.settings.safety, self.installation.clock()))

    def _disclose(self, db: Connection, place: Place, speaker: Speaker, *, asked: bool) -> None:
        assert speaker.person is not None
        settings, now = self.installation.settings, self.installation.clock()
        due, asking = notice_due(db, place.id, now), settings.privacy.consent == "ask"
        if consent_choice(db, speaker.person, place.circle.id) is None and (
            asking or settings.safety.notices
        ):
            set_consent(db, speaker.person, place.circle.id, ConsentChoice.UNDECIDED, now)
            notice = first_notice(settings, None if place.circle.person else speaker.name)
            post_notice(db, place.id, notice, OFFERS if asking else None)
        elif asked or (due and settings.safety.notices):
            post_notice(db, place.id, AI_NOTICE)

    def _rested(
        self, matter: str, place: PlaceId, person: PersonId | None, occasion: str, rest: timedelta
    ) -> bool:
        """Who was lately told what is kept out of the database, which must not hold who was referred."""
        limits, now = self.installation.limits, self.installation.clock()
        return limits.admit(f"{matter}:{place}:{person}", occasion, now, 1, rest)


def over_the_limit(installation: Installation, person: PersonId, occasion: str, said_at: datetime) -> bool:
    """Count a person's message, wherever it was said. `occasion` is the same if it is heard twice."""
    most = installation.settings.safety.messages_a_minute
    return not installation.limits.admit(f"messages:{person}", occasion, said_at, most, _MINUTE)


def _doubted(db: Connection, place: Place) -> list[list[Message]]:
    """Each doubtful message, after the lines that led to it."""
    found = []
    for message in db.scalars(_DOUBTED, {"place": place.id}).all():
        if witness := find_row(db, witnesses, message_id=message):
            gate = inner_gate(get_mind(db, witness.mind_id))
            lines = gate.messages(
                db, _UP_TO, order=NEWEST_FIRST, limit=_CONTEXT, place=place.id, last=message
            )
            if lines and lines[0].id == message:
                found.append(lines[::-1])
    return found
