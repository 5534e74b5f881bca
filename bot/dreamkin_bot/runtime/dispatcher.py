"""Takes the platforms' events, and holds this process's share of the work that they make."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar

from dreamkin_bot.chat.groups import catch_up_points, note_deletion, sync_places
from dreamkin_bot.chat.origins import locale_at
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.server_sections import WorkSettings
from dreamkin_bot.locales.catalogue import N_, in_locale
from dreamkin_bot.locales.readers import best_locale
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Gesture, Incoming, Invocation, Origin, Venue
from dreamkin_bot.platforms.outgoing import OutgoingNotice
from dreamkin_bot.platforms.signatures import Response
from dreamkin_bot.runtime.gateway import Gateway
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.jobs.hints import Hints, LocalHints
from dreamkin_bot.runtime.jobs.partial_feed import PartialFeed
from dreamkin_bot.runtime.worker import Worker
from dreamkin_memory import (
    Address,
    Connection,
    DreamkinError,
    Locales,
    find_place,
    find_sent_reply,
    latest_logged,
    leave_server,
    next_pending,
    places_in_servers,
    relocate_group,
    report_failure,
    retry_until_stored,
)

CANNOT_HEAR = N_("I couldn't take that message, because of a fault on my side. Please send it again later.")
CANNOT_OBEY = N_("That didn't work, because of a fault on my side. Please try again later.")
P = ParamSpec("P")
T = TypeVar("T")

_REFUSALS_KEPT = 10_000


class Dispatcher:
    """The core as Discord and Telegram see it. Causes go to the operator's log, never to the chat.

    An event waits for a database that is away, since Discord will not send it again.
    """

    commands = SIGNATURES

    def __init__(
        self, installation: Installation, roles: Collection[ProcessRole] = tuple(ProcessRole)
    ) -> None:
        self.platforms: dict[str, Platform] = {}  # those whose gateway this process is
        self.roles, self._pipeline = frozenset(roles), installation.pipeline
        self.language = installation.settings.language
        self.hints = _hints_for(installation.settings.work)
        self.gateway = Gateway(self._pipeline, self.platforms, self.hints)
        self.partials = _feed_for(installation.settings.work, self.platforms, self.gateway, roles)
        self.worker = (
            Worker(self._pipeline, installation.dreams, self.hints, self.partials.reader_in)
            if ProcessRole.WORKER in roles
            else None
        )
        self._parts: list[Worker | Gateway] = [self.worker] if self.worker else []
        self._parts += [self.gateway] if ProcessRole.GATEWAY in roles else []
        self._router = installation.command_router(self.platforms)

        self._refused: dict[Address, None] = {}  # the places that have been told, oldest first

    async def hear(self, incoming: Incoming) -> OutgoingNotice | None:
        try:
            heard = await retry_until_stored(lambda: self._pipeline.hear(incoming))
        except Exception as error:  # noqa: BLE001 (it would be delivered again for ever, and hold up all others)
            report_failure("hearing", f"A message in {incoming.origin.place} could not be taken.", error)
            return (
                OutgoingNotice(
                    incoming.origin.place, in_locale(await self.locale(incoming.origin), CANNOT_HEAR)
                )
                if incoming.summons or incoming.origin.venue is None
                else None
            )
        self.gateway.take_up(heard)
        if heard.refusal is None or incoming.origin.place in self._refused:
            return None
        self._refused[incoming.origin.place] = None
        if len(self._refused) > _REFUSALS_KEPT:
            del self._refused[next(iter(self._refused))]
        return OutgoingNotice(incoming.origin.place, heard.refusal)

    async def run_command(self, invocation: Invocation) -> Response:
        return await self._respond(invocation.origin, self._router.run_command(invocation))

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        return await self._respond(origin, self._router.click_button(origin, token, text))

    async def suggest(self, invocation: Invocation, option: str) -> list[str]:
        return await self._router.suggest(invocation, option)

    async def locale(self, origin: Origin) -> str:
        try:
            return await self._pipeline.store.read(locale_at, self.language, origin)
        except DreamkinError:  # what is to be said may be that the database is away
            return best_locale(self.language, Locales(reported=origin.locale), Locales())

    async def revise(self, incoming: Incoming) -> None:
        await retry_until_stored(lambda: self._pipeline.intake.revise(incoming))

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> list[str]:
        return await retry_until_stored(lambda: self._pipeline.intake.retract(place, outside_ids))

    async def place_of_reply(self, within: Address, outside_id: str) -> Address | None:
        found = await self._read(find_sent_reply, within, outside_id)
        return found and found[0]

    async def react(self, origin: Origin, outside_id: str, gesture: Gesture) -> None:
        if found := await self._read(find_sent_reply, origin.place, outside_id):
            await self.run_command(Invocation(origin, gesture, {"reply": str(found[1])}))

    async def survey(self, changed: Mapping[Address, Venue]) -> None:
        await retry_until_stored(lambda: self._pipeline.store.write(sync_places, changed, self.language))
        await retry_until_stored(self.gateway.sweep)

    async def withhold(self, place: Address) -> None:
        store, zone = self._pipeline.store, self._pipeline.intake.zone
        await retry_until_stored(
            lambda: store.write(note_deletion, place, self._pipeline.clock(), zone, self.language)
        )
        await retry_until_stored(self.gateway.sweep)

    async def places(self, platform: str) -> list[tuple[Address, Address]]:
        return await self._read(places_in_servers, platform)

    async def part(self, account: Address, server: Address) -> None:
        await retry_until_stored(lambda: self._pipeline.store.write(leave_server, account, server))

    async def relocate(self, old: Address, new: Address) -> None:
        await retry_until_stored(lambda: self._pipeline.store.write(relocate_group, old, new))

    async def logged(self, place: Address) -> list[str]:
        return await self._read(latest_logged, place)

    async def bookmarks(self, platform: str) -> dict[Address, datetime]:
        return await self._read(catch_up_points, platform, self._pipeline.clock())

    async def sweep(self) -> None:
        """Take up what a hint did not reach: what an earlier run left, and what has waited out a failure."""
        for part in self._parts:
            await part.sweep()

    async def settle(self) -> None:
        """Wait until this process has nothing in hand."""
        while busy := [queue for part in self._parts for queue in part.queues if queue.busy]:
            await busy[0].settle()

    async def finish(self) -> None:
        """Start no further reply, but see through those that are being written, and send them."""
        for part in self._parts:
            await part.finish()

    async def stop(self) -> None:
        """Cancel all work at once. What is interrupted is still in SQL, for the next sweep."""
        await asyncio.gather(*(part.stop() for part in self._parts))

    async def _read(self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs) -> T:
        """Wait for a database that is away, since a platform does not send an event again."""
        return await retry_until_stored(lambda: self._pipeline.store.read(work, *a, **k))

    async def _respond(self, origin: Origin, command: Awaitable[Response]) -> Response:
        store = self._pipeline.store
        try:
            response = await command
            place = await store.read(find_place, origin.place)
            owed = await store.read(next_pending, place.id) if place else None
            if owed:  # the command may have asked for a reply
                self.gateway.expect_reply(owed.place, owed.speaker.name, vouch=True)
            elif place:  # or posted one, or a notice
                self.gateway.send_posted(place)
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the person must not be left waiting)
            report_failure("command", f"A command in {origin.place} failed.", error)
            return Response(in_locale(await self.locale(origin), CANNOT_OBEY), public=True)
        return response


def _feed_for(
    settings: WorkSettings,
    platforms: Mapping[str, Platform],
    gateway: Gateway,
    roles: Collection[ProcessRole],
) -> PartialFeed:
    if settings.redis_url is None:
        return PartialFeed(platforms, gateway.live.take)
    from dreamkin_bot.runtime.jobs.redis_feed import RedisFeed

    url = settings.redis_url.get_secret_value()
    return RedisFeed(platforms, gateway.live.take, url, listens=ProcessRole.GATEWAY in roles)


def _hints_for(settings: WorkSettings) -> Hints:
    if settings.redis_url is None:
        return LocalHints()
    from dreamkin_bot.runtime.jobs.redis_hints import StreamHints

    return StreamHints(settings.redis_url.get_secret_value(), LocalHints(), settings.lease_seconds)
