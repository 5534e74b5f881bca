"""Attends one attempt at a reply: shows its sentences as they come, and stops it once it is out of date."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Self

from dreamkin_bot.chat.commit import REDRAFTS
from dreamkin_bot.chat.reply.draft import sources_of
from dreamkin_bot.chat.reply.retry_draft import context_of
from dreamkin_bot.chat.reply.review.free_checks import free_checks
from dreamkin_bot.chat.reply.sentence_gate import SentenceGate
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.chat.texting import bursts_of
from dreamkin_memory import (
    Care,
    Connection,
    Item,
    PendingReply,
    PlaceId,
    SendAs,
    StaleSourceError,
    Store,
    StoreError,
    latest_in_log,
    require_owed,
    require_unchanged,
)

_SETTLE_SECONDS = 0.1  # for a closing quotation mark; and a reply that ends within it is simply sent whole
_CHECK_SECONDS = 0.5  # the longest between two looks at the conversation


@dataclass(frozen=True)
class PartialReply:
    """All that may be shown so far. Each stands for those before it, so any may be lost."""

    platform: str
    place: PlaceId
    stream: int
    speaker: str
    text: str  # empty, to take back what was shown


@dataclass(frozen=True)
class Reader:
    """Whoever reads a reply as it is written."""

    show: Callable[[PartialReply], None]  # this neither waits nor fails
    rewrites: bool = True  # what it has shown can be changed


class BurstGoesOnError(StaleSourceError):
    """More was said before the model had been asked, so no draft was wasted."""


class Attempt:
    """One attempt at a pending reply, from the end of recall to its commit."""

    def __init__(
        self,
        store: Store,
        pending: PendingReply,
        wait_seconds: float,
        stream: int,
        reader: Reader | None,
    ) -> None:
        """The model is not asked for `wait_seconds` from now, in case a further message comes."""
        self._store, self._pending, self._stream, self._reader = store, pending, stream, reader
        self._quiet_at = asyncio.get_running_loop().time() + wait_seconds if wait_seconds else None
        self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Take back what was shown, unless it has been committed."""
        if failure and self._shown:
            self._show("")

    @property
    def shown_as(self) -> int | None:
        """Its stream, if any of it has been shown."""
        return self._stream if self._shown else None

    @asynccontextmanager
    async def attend(self, writer: Writer, care: Care) -> AsyncIterator[None]:
        """Surround the writing. If it goes out of date, it is cancelled, with `StaleSourceError`."""
        await self._wait_out_burst(writer)
        if self._reader is None or care == "letter":
            yield
            return
        writer.sentences = SentenceGate(
            self._pending.speaker.name,
            lambda text: not free_checks(text, context_of(writer)),
            rewrites=self._reader.rewrites,
        )
        try:
            async with asyncio.timeout(None) as writing:
                showing = asyncio.create_task(self._show_sentences(writer, writing))
                try:
                    yield
                finally:
                    showing.cancel()
        except TimeoutError:
            if writing.expired():
                raise showing.result() from None
            raise

    async def _wait_out_burst(self, writer: Writer) -> None:
        if self._quiet_at is None:
            return
        loop = asyncio.get_running_loop()
        while True:
            left = self._quiet_at - loop.time()
            await asyncio.sleep(min(left, _CHECK_SECONDS))
            over = left <= _CHECK_SECONDS
            try:
                await self._store.read_briefly(self._require_quiet, _items(writer) if over else ())
            except StaleSourceError:
                raise BurstGoesOnError from None
            if over:
                return

    async def _show_sentences(self, writer: Writer, writing: asyncio.Timeout) -> Exception:
        """Run until cancelled, or else stop the writing and return why.

        Nothing is shown without a fresh look at what it was written from.
        """
        sentences = writer.sentences
        # Of a few short messages only the first is streamed. The rest are sent whole.
        texting = any(each.send_as is SendAs.TEXTING for each in writer.briefings)
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CHECK_SECONDS if self._shown else None):
                        await sentences.ready.wait()
                await asyncio.sleep(_SETTLE_SECONDS)
                with suppress(StoreError):  # the draft is not lost: the database may be back for its commit
                    await self._store.read_briefly(self._require_current, _items(writer))
                    if sentences.release():
                        self._show(bursts_of(sentences.shown)[0] if texting else sentences.shown)
        except Exception as error:  # noqa: BLE001 (it is raised where the writing was)
            writing.reschedule(0)
            return error

    def _require_quiet(self, db: Connection, read: Sequence[Item]) -> None:
        if latest_in_log(db, self._pending.place.id) != self._pending.latest:
            raise StaleSourceError
        if read:
            self._require_current(db, read)

    def _require_current(self, db: Connection, read: Sequence[Item]) -> None:
        """Once someone is reading, a further message waits for the next reply."""
        more = require_owed(db, self._pending, self._stream)
        if more and not self._shown and self._pending.drafts < REDRAFTS:
            raise StaleSourceError
        require_unchanged(db, read)

    def _show(self, text: str) -> None:
        assert self._reader is not None
        place, self._shown = self._pending.place, bool(text)
        self._reader.show(
            PartialReply(place.address.platform, place.id, self._stream, self._pending.speaker.name, text)
        )


def _items(writer: Writer) -> list[Item]:
    return [source.item for source in sources_of(writer)]
