"""A fake platform in front of one process's share of the work."""

import asyncio
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin, Venue
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.serve import serve
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.rooms import Room
from tests.support.fake_platform import FakePlatform


class Wire(FakePlatform):
    limit = 100

    def __init__(self, installation, roles=tuple(ProcessRole)):
        self.installation, self.roles = installation, roles
        super().__init__()
        self.restart()

    def restart(self):
        self.dispatcher = Dispatcher(self.installation, self.roles)
        if ProcessRole.GATEWAY in self.roles:
            self.dispatcher.platforms[self.name] = self

    def origin(self, name, group=None):
        account, place = Address(self.name, name), Address(self.name, group or name)
        venue = Venue(group, Room(place, place, frozenset())) if group else None
        return Origin(account, name, place, venue=venue, admin=True)

    async def say(self, name, text, outside_id=None, group=None, **more):
        origin, now = self.origin(name, group), self.installation.clock()
        refusal = await self.dispatcher.hear(Incoming(origin, text, now, outside_id, **more))
        return refusal and refusal.text

    async def switch_on(self, group):
        await self.dispatcher.run_command(
            Invocation(self.origin("Ida", group), "admin place", {"action": "on"})
        )

    def wait(self, **span):
        then = self.installation.clock() + timedelta(**span)
        self.installation.clock = lambda: then

    async def sweep(self):
        await self.dispatcher.sweep()
        await self.dispatcher.settle()

    async def later(self):
        self.wait(hours=1)
        await self.sweep()

    @asynccontextmanager
    async def running(self):
        self.dispatcher.platforms.clear()
        self.stopping = asyncio.Event()
        self.serving = asyncio.create_task(serve(self.installation, self.dispatcher, [self], self.stopping))
        try:
            yield self
        finally:
            if not self.serving.done():
                self.serving.cancel()
                with suppress(asyncio.CancelledError):
                    await self.serving
