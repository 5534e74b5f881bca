"""What the core asks of the safeguards, as each message comes in and before it is answered."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import N_, _, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.events import Incoming, Origin
from dreamkin_bot.platforms.rate_limit import RateLimiter
from dreamkin_bot.safety.consent import ask_or_remind
from dreamkin_bot.safety.crisis import Risk, is_in_fiction, judge_risk, post_referral, post_referral_privately
from dreamkin_bot.safety.self_harm_classifier import worth_weighing
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen
from dreamkin_memory import (
    Clock,
    Connection,
    ItemId,
    MemoryService,
    Message,
    PersonId,
    Place,
    PlaceId,
    Scope,
    Speaker,
    clear_possible_risk,
    find_own_message,
    find_person,
    find_place,
    get_place,
    has_phrase,
    is_awaited,
    note_possible_risk,
    note_restriction,
    person_who_said,
    possible_risks,
    post_notice,
    was_answered,
)

SLOW_DOWN = N_("That is more than I can keep up with. Give me a minute, then write again.")
_MINUTE, _REFERRAL_REST = timedelta(minutes=1), timedelta(minutes=10)
_CONTEXT = 4  # lines that the model sees when it judges one, that one included


class _Line(NamedTuple):
    id: ItemId
    place: PlaceId
    person: PersonId
    in_fiction: bool


class Screening(NamedTuple):
    """What the phrases make of a text. It is worked out before a transaction, which others wait for."""

    text: str
    sign: RiskSign
    worth_weighing: bool
    asks_if_human: bool

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text, sign := screen(text), worth_weighing(text, sign), has_phrase(text, "asks_if_human"))


@dataclass(frozen=True)
class Guard:
    """Applies the notices, the rate limit and the screen for self-harm to what people say."""

    settings: Settings
    memory: MemoryService
    models: Models
    limiter: RateLimiter
    clock: Clock

    @asynccontextmanager
    async def counting(self, origin: Origin) -> AsyncIterator[None]:
        """Share someone's counts with other processes around a write, so that it never waits for Redis."""
        place = person = None
        if self.limiter.is_shared:
            place, person = await self.memory.store.read_briefly(
                lambda db: (find_place(db, origin.place), find_person(db, origin.account))
            )
        async with self._counting(place.id if place else None, person.id if person else None):
            yield

    @asynccontextmanager
    async def _counting(self, place: PlaceId | None, person: PersonId | None) -> AsyncIterator[None]:
        if self.limiter.is_shared:
            spans = {
                f"messages:{person}": _MINUTE,
                f"flood:{place}:{person}": _MINUTE,
                f"replies:{place}:{person}": _MINUTE,
                f"replies:{place}:{None}": _MINUTE,
                f"referral:{place}:{person}": _REFERRAL_REST,
            }
            await asyncio.to_thread(self.limiter.exchange, spans)
        yield
        if self.limiter.is_shared:
            await asyncio.to_thread(self.limiter.exchange, {})

    def receive(
        self,
        db: Connection,
        incoming: Incoming,
        place: Place,
        speaker: Speaker,
        message: ItemId,
        signs: Screening,
        replies: int,
    ) -> bool:
        """Post the notices that a message to a character calls for. Return whether it may be answered."""
        if speaker.person is None:
            return True
        if venue := incoming.origin.venue:
            note_restriction(db, place.id, restricted=venue.adult)
        in_fiction = is_in_fiction(place.story, incoming.text)
        if not incoming.origin.local:
            asked = signs.asks_if_human and not in_fiction
            unnamed = bool(venue and venue.proxies and not incoming.origin.proxy)
            ask_or_remind(
                db, self.settings, place, speaker, self.clock(), asked_if_human=asked, unnamed=unnamed
            )
        occasion = f"{place.id}:{incoming.replaces or incoming.outside_id or message}"
        flood = not incoming.origin.local and self.over_the_limit(speaker.person, occasion, incoming.said_at)
        cause: PersonId | None = speaker.person  # whom the notice is for, if not for the whole place
        if venue and not flood:
            flood, cause = self._cooling_down(place.id, speaker.person, occasion, incoming.said_at, replies)
        if flood and self._rested("flood", place.id, cause, occasion, _MINUTE):
            post_notice(db, place.id, _(SLOW_DOWN))
        self._screen(
            db, _Line(message, place.id, speaker.person, in_fiction), signs, occasion, awaited=not flood
        )
        return not flood

    def screen_again(
        self, db: Connection, incoming: Incoming, signs: Screening, *, for_the_cast: bool = False
    ) -> None:
        """Act on the signs in a logged message as it now stands, after an edit or a transcription.

        With `for_the_cast`, it is screened though nobody answers it.
        """
        message = find_own_message(db, incoming.origin.place, incoming.outside_id)
        if message is None or message.person is None:
            return
        awaited = is_awaited(db, message.id)
        direct = for_the_cast or incoming.summons or incoming.origin.venue is None
        if direct or awaited or was_answered(db, message.id):
            line = _Line(
                message.id, message.place.id, message.person, is_in_fiction(message.place.story, message.text)
            )
            self._screen(db, line, signs, f"again:{message.id}:{message.revision}", awaited=awaited)

    def over_the_limit(self, person: PersonId, occasion: str, said_at: datetime) -> bool:
        """Count a person's message, wherever it was said. `occasion` is the same if it is heard twice."""
        most = self.settings.safety.messages_a_minute
        return not self.limiter.admit(f"messages:{person}", occasion, said_at, most, _MINUTE)

    def _cooling_down(
        self, place: PlaceId, person: PersonId, occasion: str, at: datetime, replies: int
    ) -> tuple[bool, PersonId | None]:
        """Count the replies that a message asks for. Say whether they must wait, and on whose account.

        A message is answered by all whom it calls as long as there is room for one.
        """
        groups = self.settings.groups
        in_all = groups.replies_a_minute or self.settings.safety.messages_a_minute
        for whose, most in ((person, groups.replies_a_minute_each or -(-in_all // 2)), (None, in_all)):
            key = f"replies:{place}:{whose}"
            if not sum(self.limiter.admit(key, f"{occasion}:{n}", at, most, _MINUTE) for n in range(replies)):
                return True, whose
        return False, None

    def _screen(self, db: Connection, line: _Line, signs: Screening, occasion: str, *, awaited: bool) -> None:
        """Screen a line for self-harm.

        A doubt is weighed on the way to a reply, so where none is awaited the phrases decide alone. In a
        story, even a clear sign is weighed.
        """
        sign = signs.sign
        if (sign is RiskSign.CLEAR and not line.in_fiction) or (sign.enough and not awaited):
            self._refer(
                db, line.place, line.person, occasion, Risk.POSSIBLE if line.in_fiction else Risk.REAL
            )
        elif awaited and (sign is RiskSign.CLEAR or signs.worth_weighing):
            note_possible_risk(db, line.id)

    async def judge_doubts(self, place: Place) -> None:
        """Judge the messages that the phrases left in doubt."""
        for lines in await self.memory.store.read_briefly(possible_risks, place, _CONTEXT):
            risk = await judge_risk(self.models.review, self.memory, lines)
            async with self._counting(place.id, lines[-1].speaker.person):
                await self.memory.store.within(Scope.place(place.id)).write(
                    self._settle, place, lines[-1].id, risk
                )

    async def at_risk(self, lines: Sequence[Message]) -> bool:
        return await judge_risk(self.models.review, self.memory, lines) is not Risk.NONE

    def _settle(self, db: Connection, place: Place, message: ItemId, risk: Risk) -> None:
        """The speaker is read again, since they may have been linked into another person meanwhile."""
        if clear_possible_risk(db, message) and risk is not Risk.NONE:
            self._refer(db, place.id, person_who_said(db, message), f"doubt:{message}", risk)

    def _refer(
        self, db: Connection, place: PlaceId, person: PersonId | None, occasion: str, risk: Risk
    ) -> None:
        if self._rested("referral", place, person, occasion, _REFERRAL_REST):
            with using_locale(locale_in(db, self.settings.language, get_place(db, place), person)):
                if risk is Risk.REAL:
                    post_referral(db, self.settings.safety, place, self.clock())
                else:
                    post_referral_privately(
                        db, self.settings.safety, get_place(db, place), person, self.clock()
                    )

    def _rested(
        self, matter: str, place: PlaceId, person: PersonId | None, occasion: str, rest: timedelta
    ) -> bool:
        """Who was lately told what is kept out of the database, which must not hold who was referred."""
        return self.limiter.admit(f"{matter}:{place}:{person}", occasion, self.clock(), 1, rest)
