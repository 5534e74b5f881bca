"""The core: an event comes in, a reply goes out. It reads from top to bottom as the way of a message."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass

from sqlalchemy import Connection

from dreamkin_bot.arrival import arrive
from dreamkin_bot.commands import COMMANDS
from dreamkin_bot.commands.command import Call
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Incoming, Invocation, Platform
from dreamkin_bot.reply import Draft, draft_reply
from dreamkin_bot.reply.summary import keep_summary
from dreamkin_bot.reply.turns import Floor, next_to_speak
from dreamkin_bot.work import backlog, outbox
from dreamkin_memory.errors import ModelError, StaleSourceError
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.people import zone_of
from dreamkin_memory.places import Place
from dreamkin_memory.records import Speaker
from dreamkin_memory.traces import keep_trace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Companion:
    installation: Installation

    async def hear(self, incoming: Incoming) -> Place:
        """Log a message, with who witnessed it. From here on, it cannot be lost."""

        def commit(db: Connection) -> Place:
            person, place, cast = arrive(db, self.installation, incoming.origin, incoming.said_at)
            speaker = Speaker(person.name, person=person.id)
            utterance = Utterance(speaker, incoming.text, incoming.said_at, tuple(cast), incoming.outside_id)
            if message := witness(db, place, utterance):
                backlog.await_answer(db, place.id, message)
            return place

        return await self.installation.store.write(commit)

    async def attend(self, place: Place, platform: Platform) -> None:
        """Answer all that is waiting in a place. One call at a time may attend to each.

        If this raises, such as when the model is down, the messages go on waiting.
        """
        store, clock = self.installation.store, self.installation.clock
        await outbox.deliver(store, platform, place, clock)
        floor = None
        while turn := await store.read(next_to_speak, place):
            floor = turn
            try:
                async with platform.typing(place.address, floor.speaker.name):
                    draft = await draft_reply(self.installation, floor.speaker, place, floor.waiting)
                    await store.write(self._commit_reply, place, floor, draft)
            except StaleSourceError:
                continue  # something in the prompt was erased meanwhile, so the draft must not be seen
            await outbox.deliver(store, platform, place, clock)
        if floor:
            await self._summarise(place, floor)

    def _commit_reply(self, db: Connection, place: Place, floor: Floor, draft: Draft) -> None:
        """The reply, its trace and its outbox row are kept together or not at all."""
        speaker = Speaker(floor.speaker.name, character=floor.speaker.character)
        now = self.installation.clock()
        reply = witness(db, place, Utterance(speaker, draft.text, now, floor.cast, consent=draft.consent))
        assert reply is not None  # only a message with an outside id can be a repeat
        keep_trace(db, reply, floor.speaker, draft.trace)
        outbox.post_reply(db, place.id, reply)
        for briefing in draft.briefings:
            if briefing.on_reply:
                briefing.on_reply(db, reply, draft.text)
        if floor.last:
            backlog.mark_answered(db, place.id, floor.waiting)

    async def _summarise(self, place: Place, floor: Floor) -> None:
        try:
            for mind in floor.cast:
                await keep_summary(self.installation, mind, place)
        except ModelError as error:
            logger.warning("The summary of %s will be written after a later reply. %s", place.address, error)

    async def obey(self, invocation: Invocation) -> str:
        """Run a chat command. Neither it nor its answer is logged."""
        command = COMMANDS.get(invocation.command)
        if command is None:
            return f"There is no /{invocation.command} command. /help lists the ones there are."

        def receive(db: Connection) -> Call:
            person, place, cast = arrive(db, self.installation, invocation.origin, self.installation.clock())
            zone = zone_of(db, place.circle.id, self.installation.zone)
            return Call(
                self.installation, person, place, cast, zone, invocation.arguments, invocation.origin, True
            )

        answer = await asyncio.to_thread(command.run, await self.installation.store.write(receive))
        answer = await answer if isinstance(answer, Awaitable) else answer
        return answer if isinstance(answer, str) else answer.text
