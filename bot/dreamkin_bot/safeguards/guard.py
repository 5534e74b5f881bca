"""What the core asks of the safeguards, as each message comes in and before it is answered."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import TERMINAL, Incoming
from dreamkin_bot.safeguards.consent import Choice, choice_of, choose
from dreamkin_bot.safeguards.disclosure import AI_NOTICE, notice_due
from dreamkin_bot.safeguards.manners import asks_if_human
from dreamkin_bot.safeguards.policy import OFFERS, first_notice
from dreamkin_bot.safeguards.preferences import note_restriction
from dreamkin_bot.safeguards.referral import at_risk, refer
from dreamkin_bot.safeguards.screen import Sign, screen
from dreamkin_bot.safeguards.settings import SafetySettings
from dreamkin_bot.work import outbox
from dreamkin_memory.access import inner_gate
from dreamkin_memory.ids import ItemId, PersonId, PlaceId
from dreamkin_memory.minds import get_mind
from dreamkin_memory.people import find_person
from dreamkin_memory.places import Place, find_place
from dreamkin_memory.records import Message, Speaker
from dreamkin_memory.store.tables.log import messages, witnesses
from dreamkin_memory.store.tables.safeguards import doubts

SLOW_DOWN = "That is more than I can keep up with. Give me a minute, then write again."
_MINUTE, _REFERRAL_REST = timedelta(minutes=1), timedelta(minutes=10)
_CONTEXT = 4  # lines that the model sees when it judges one, that one included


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
        on_a_platform = place.address.platform != TERMINAL
        if on_a_platform:
            self._disclose(db, place, speaker, asked=asks_if_human(incoming.text))
        occasion = f"{place.id}:{incoming.outside_id or message}"
        flood = on_a_platform and over_the_limit(
            self.installation, speaker.person, occasion, incoming.said_at
        )
        if flood and self._rested("flood", place.id, speaker.person, occasion, _MINUTE):
            outbox.post_notice(db, place.id, SLOW_DOWN)
        sign = screen(incoming.text)
        if sign is Sign.CLEAR or (sign.enough and flood):
            self._refer(db, place.id, speaker.person, occasion)
        elif sign is not Sign.NONE and not flood:
            db.execute(insert(doubts).values(message_id=message))
        return not flood

    def receive_more(self, db: Connection, incoming: Incoming, text: str) -> None:
        """Screen words that come after their message, as a voice note's do."""
        place, person = find_place(db, incoming.origin.place), find_person(db, incoming.origin.account)
        if place and person and screen(text).enough:
            self._refer(db, place.id, person.id, f"more:{incoming.outside_id}")

    async def weigh(self, place: Place) -> None:
        """Have the model judge the messages that the screen was unsure of."""
        for lines in await self.installation.store.read(_doubted, place):
            serious = await at_risk(self.installation, lines)
            await self.installation.store.write(self._settle, lines[-1], serious)

    def _settle(self, db: Connection, line: Message, serious: bool) -> None:
        if db.execute(delete(doubts).filter_by(message_id=line.id)).rowcount and serious:
            self._refer(db, line.place, line.speaker.person, f"doubt:{line.id}")

    def _refer(self, db: Connection, place: PlaceId, person: PersonId | None, occasion: str) -> None:
        if self._rested("referral", place, person, occasion, _REFERRAL_REST):
            outbox.post_notice(
                db, place, refer(db, self.installation.settings.safety, self.installation.clock())
            )

    def _disclose(self, db: Connection, place: Place, speaker: Speaker, *, asked: bool) -> None:
        assert speaker.person is not None
        settings, now = self.installation.settings, self.installation.clock()
        due, asking = notice_due(db, place.id, now), settings.privacy.consent == "ask"
        if choice_of(db, speaker.person, place.circle.id) is None and (asking or settings.safety.notices):
            choose(db, speaker.person, place.circle.id, Choice.UNDECIDED, now)
            notice = first_notice(settings, None if place.circle.person else speaker.name)
            outbox.post_notice(db, place.id, notice, OFFERS if asking else None)
        elif asked or (due and settings.safety.notices):
            outbox.post_notice(db, place.id, AI_NOTICE)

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


def flooding(db: Connection, settings: SafetySettings, person: PersonId, said_at: datetime) -> bool:
    """Whether the person's latest message is past the limit, wherever the others were said."""
    theirs = select(messages.c.said_at).filter_by(person_id=person).order_by(messages.c.id.desc())
    earlier = db.scalar(theirs.offset(settings.messages_a_minute).limit(1))
    return earlier is not None and abs(said_at - earlier) < _MINUTE


def _doubted(db: Connection, place: Place) -> list[list[Message]]:
    """Each doubtful message, after the lines that led to it."""
    found = []
    for message in db.scalars(select(doubts.c.message_id).join(messages).filter_by(place_id=place.id)).all():
        if witness := db.scalar(select(witnesses.c.mind_id).filter_by(message_id=message).limit(1)):
            before = (messages.c.place_id == place.id, messages.c.id <= message)
            gate = inner_gate(get_mind(db, witness))
            lines = gate.messages(db, *before, order=[messages.c.id.desc()], limit=_CONTEXT)
            if lines and lines[0].id == message:
                found.append(lines[::-1])
    return found
