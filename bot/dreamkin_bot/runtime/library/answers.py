"""Has what is owed in a conversation answered, and hands the answer over: whole, or as it comes."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager

from dreamkin_bot.chat.streaming import Reader
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.platforms.outgoing import OutgoingNotice
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd, InOrder, Shown, reply_of
from dreamkin_bot.runtime.library.results import Reply, UnansweredError
from dreamkin_bot.runtime.library.turns import Turns, stop
from dreamkin_memory import LOCAL, DreamkinError, Place, drop_pending


class Answers:
    def __init__(self, parts: ChatParts, turns: Turns, front_end: FrontEnd) -> None:
        self._parts, self._turns, self._front_end = parts, turns, front_end
        self._unread: list[OutgoingNotice] = []  # of a stream that was left early

    async def whole(self, place: Place) -> Reply:
        """Wait for the whole answer. The caller holds the place."""
        shown: list[Shown] = []
        try:
            await self._finish(place, shown.append, live=self._front_end.live, rewrites=True)
        except DreamkinError as error:
            unseen = reply_of([] if self._front_end.listener else shown)
            raise UnansweredError(str(error), unseen) from error
        return reply_of(shown)

    async def watch(
        self, turn: AbstractAsyncContextManager[Place], *, live: bool, rewrites: bool, disposable: bool
    ) -> AsyncGenerator[Shown, None]:
        """Take a `turn` at a place, and yield all that is shown there as it comes.

        Closing this stops the answer. One that is `disposable`, and has begun, is then no longer owed.
        """
        shown, begun = asyncio.Queue[Shown | None](), False

        async def answer() -> None:
            async with turn as place:
                try:
                    await self._finish(place, shown.put_nowait, live=live, rewrites=rewrites)
                except asyncio.CancelledError:
                    if disposable and begun:
                        await self._abandon(place, shown.put_nowait)
                    raise

        answering = self._turns.start(answer())
        answering.add_done_callback(lambda _: shown.put_nowait(None))
        try:
            while each := await shown.get():
                begun = True
                yield each
            self._turns.require_open()
            answering.result()
        finally:
            await stop(answering)
            left = (shown.get_nowait() for _ in range(shown.qsize()))
            self._unread += [each for each in left if isinstance(each, OutgoingNotice)]

    async def _finish(
        self, place: Place, keep: Callable[[Shown], None], *, live: bool, rewrites: bool
    ) -> None:
        def show(shown: Shown) -> None:
            keep(shown)
            if self._front_end.listener:
                self._front_end.listener(shown)

        while self._unread:
            show(self._unread.pop(0))
        in_order = InOrder(show)
        platform = LocalPlatform(in_order.take, self._front_end.on_typing)
        try:
            reader = Reader(in_order.take, rewrites) if live else None
            await self._parts.pipeline.finish(place, platform, reader)
        finally:
            in_order.flush()

    async def _abandon(self, place: Place, keep: Callable[[Shown], None]) -> None:
        """Owe nothing more, and empty the outbox, or the next answer would begin with this one."""
        await self._parts.memory.store.write(drop_pending, place.id)
        await self._parts.pipeline.sender.deliver({LOCAL: LocalPlatform(keep)}, place.id)
