"""The running bot as people meet it, whichever the platform."""

import asyncio
from contextlib import asynccontextmanager, suppress

from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.serve import configured_platforms, serve
from dreamkin_memory.gate import transcript
from tests.support.waiting import until

OPERATOR = "Olive"
ALLOWED = ("Sam", "Ana")
ADMINS = (OPERATOR, "Ida")  # of every group
MEMBERS = (*ADMINS, *ALLOWED, "Ben")
PEOPLE = (*MEMBERS, "Eve")  # who is a stranger


class Stage:
    """`where` is a place in a server or group, or None for the person's DM."""

    @asynccontextmanager
    async def running(self, besides=lambda core: []):
        self.installation = Installation.open()
        self.dispatcher = Dispatcher(self.installation)
        self.prepare()
        (self.platform,) = configured_platforms(self.installation.settings, self.dispatcher)
        await self.connect()
        serving = asyncio.create_task(
            serve(self.installation, self.dispatcher, [self.platform, *besides(self.dispatcher)])
        )
        await asyncio.sleep(0)
        try:
            yield self
        finally:
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving
            await self.installation.close()

    def prepare(self):
        pass

    def let_people_in(self):
        access = self.installation.settings.access.model_copy(
            update={"operators": (self.account(OPERATOR),), "allowed": tuple(map(self.account, ALLOWED))}
        )
        vars(self.installation.settings)["access"] = access  # in place, since the parts already hold them

    async def say(self, name, text, where=None, **more):
        """Send a message, and return what answers it, if anything does."""
        before = len(self.received(where or name))
        self.last = await self.send(name, text, where, **more)
        await self.settle()
        return self.received(where or name)[before:]

    async def talk(self, name, text):
        """Send a DM, and wait for an answer however long it takes."""
        before = len(self.received(name))
        await self.send(name, text)
        await until(lambda: self.received(name)[before:])
        await self.dispatcher.settle()
        return self.received(name)[before:]

    async def group(self, cast="Wren Otto", name="cafe"):
        """A new server or group, switched on by the operator."""
        where = await self.new_group(name)
        await self.command(OPERATOR, "admin place", where, action="on")
        await self.command(OPERATOR, "admin cast", where, characters=cast)
        return where

    async def dream(self):
        await self.installation.dreams.dream(asked=True)

    def log(self):
        with self.installation.store.reading() as db:
            return [f"{line.speaker.name}: {line.text}" for line, _ in transcript(db)]
