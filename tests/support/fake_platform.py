"""The one stand-in for a platform, in the tests and the evals."""

import asyncio
from contextlib import asynccontextmanager

from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.adapter import Belonging, Capabilities


class FakePlatform:
    """It keeps a list of what was sent, and of faults to come.

    Subclasses add whatever happens at its far end.
    """

    name = "wire"
    capabilities = Capabilities()
    limit = 100_000  # of one message

    def __init__(self):
        self.sent, self.faults, self.typing_in = [], [], set()
        self.membership = Belonging(member=True)
        self.listening = False

    async def listen(self):
        self.listening = True
        try:
            await asyncio.Event().wait()
        finally:
            self.listening = False

    def split(self, text, signed=None):
        return splitting.split(text, self.limit)

    async def send(self, outgoing):
        if self.faults and (fault := self.faults.pop(0)):
            raise fault
        self.sent.append((outgoing.place.outside_id, outgoing.text))

    async def withdraw(self, place, outside_ids):
        pass

    @asynccontextmanager
    async def typing(self, place, speaker):
        self.typing_in.add(place.outside_id)
        try:
            yield
        finally:
            self.typing_in.discard(place.outside_id)

    async def belonging(self, account, room):
        return self.membership
