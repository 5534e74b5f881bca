"""Writes first, once, to someone who has asked for that, when there is something to bring up."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo

from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.chat.reply.briefings.follow_up import loose_end_of
from dreamkin_bot.chat.reply.situation import Situation
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.platforms.events import Origin, private_address
from dreamkin_bot.safety.access import access_of
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    Clock,
    Connection,
    Consent,
    DreamkinError,
    ItemId,
    Memory,
    Message,
    PersonId,
    StaleSourceError,
    Store,
    accounts_of,
    cast_of,
    consent_of,
    dm_circle,
    get_place,
    inner_gate,
    last_private_message,
    latest_messages,
    mark_raised,
    people_wanting_checkins,
    preferences_of,
    report_failure,
    set_preferences,
    zone_of,
)

_QUIET = timedelta(hours=2)  # someone who has only just written needs no check-in


@dataclass(frozen=True)
class CheckIns:
    """Finds who is due a check-in, and has their character write it."""

    settings: Settings
    store: Store
    pipeline: Pipeline
    clock: Clock
    zone: tzinfo

    async def send_due(self, platforms: Collection[str]) -> None:
        """Queue each check-in that is due on these platforms. One that fails holds up no other."""
        for person in await self.store.read(people_wanting_checkins):
            if occasion := await self.store.read(self._occasion, person, platforms, _is_calm):
                try:
                    with suppress(StaleSourceError):
                        await self._write(person, platforms, *occasion)
                except DreamkinError as error:
                    report_failure("chore", "A check-in failed, and will be tried again.", error)

    def _occasion(
        self,
        db: Connection,
        person: PersonId,
        platforms: Collection[str],
        may_follow: Callable[[Message], bool],
    ) -> tuple[Situation, Memory] | None:
        """Find what there is to bring up, where a check-in `may_follow` the person's last line."""
        settings, preferences = self.settings, preferences_of(db, person)
        now = self.clock().astimezone(zone_of(db, dm_circle(db, person).id, self.zone))
        last = last_private_message(db, person, platforms)
        if not (preferences.checkins and last and now.hour in range(*settings.safety.waking_hours)):
            return None
        message, where, said_at = last
        if message < (preferences.checkin_id or 0) or now - said_at < _QUIET:
            return None
        place = get_place(db, where)
        accounts = [
            account for account in accounts_of(db, person) if private_address(account) == place.address
        ]
        welcome = any(access_of(db, settings.access, Origin(a, "", place.address)).welcome for a in accounts)
        if (
            not welcome
            or place.story
            or consent_of(db, person, place, must_ask=settings.privacy.must_ask) is not Consent.GIVEN
        ):
            return None
        for mind in cast_of(db, place):
            lines = latest_messages(db, inner_gate(mind), 1, person=person)
            if not lines or not may_follow(lines[0]):
                continue
            situation = self.pipeline.drafter.read_situation(db, mind, place, [lines[0].id])
            if end := loose_end_of(db, replace(situation, unprompted=True)):
                return situation, end.memory
        return None

    async def _write(
        self, person: PersonId, platforms: Collection[str], situation: Situation, about: Memory
    ) -> None:
        def confirm(db: Connection) -> None:
            screened = situation.latest  # so no phrase is looked for inside the write
            still = self._occasion(db, person, platforms, lambda line: line in screened)
            if still is None or still[1].id != about.id:
                raise StaleSourceError

        def note(db: Connection, message: ItemId | None) -> None:
            mark_raised(db, about, self.clock())
            if message:
                set_preferences(db, person, checkin_id=message)

        await self.pipeline.write_first(
            situation.gate.mind, situation.place, situation.latest[-1].id, confirm, note
        )


def _is_calm(line: Message) -> bool:
    return not screen(line.text).enough
