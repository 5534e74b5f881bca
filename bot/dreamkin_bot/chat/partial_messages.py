"""Keeps a platform's messages in step with an unfinished reply, and deletes those that are abandoned."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from dreamkin_bot.chat.streaming import PartialReply
from dreamkin_bot.platforms.adapter import DeliveryError, PlaceholderId, Platform
from dreamkin_bot.platforms.markup import closed
from dreamkin_bot.platforms.outgoing import OutgoingDeletion, OutgoingText
from dreamkin_memory import (
    FAILURE_COUNTS,
    Clock,
    Connection,
    PartialMessage,
    PlaceId,
    Scope,
    Store,
    StreamTarget,
    abandoned_partials,
    drop_partial,
    note_partial,
    postpone_deletion,
    retry_until_stored,
)

_RETRY_AFTER = timedelta(seconds=5)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PartialMessages:
    store: Store
    clock: Clock

    async def show(
        self,
        platform: Platform,
        target: StreamTarget,
        reply: PartialReply,
        avatar: str | bytes | None,
        on_screen: dict[int, str],
    ) -> None:
        """Send or edit each part that differs from what is `on_screen`, and note it there.

        Raise `DeliveryError`, with `retry_after` if it is only too soon.
        """
        parts = (
            platform.split(closed(reply.text), reply.speaker if target.signed else None) if reply.text else []
        )
        await self.delete(platform, (each for part, each in target.messages.items() if part >= len(parts)))
        for part, text in enumerate(parts):
            earlier = target.messages.get(part)
            if earlier and on_screen.get(part) == text:
                continue
            answers = None if part else target.answers
            outgoing = OutgoingText(
                target.address, text, reply.speaker, avatar=avatar, partial=True, answers=answers
            )
            standing = earlier.outside_id if earlier else None
            sent = await platform.send(replace(outgoing, replaces=standing))
            if sent and sent != standing:
                message = PartialMessage(reply.place, target.address, reply.stream, part, str(sent))
                await retry_until_stored(partial(self._write, note_partial, message))
            if isinstance(sent, PlaceholderId):
                await platform.send(replace(outgoing, replaces=sent))
            on_screen[part] = text

    async def delete_abandoned(self, platforms: Mapping[str, Platform], place: PlaceId) -> None:
        if any(platform.capabilities.streams for platform in platforms.values()):
            for message in await self.store.read_briefly(abandoned_partials, self.clock(), place):
                if platform := platforms.get(message.address.platform):
                    await self.delete(platform, [message])

    async def delete(self, platform: Platform, messages: Iterable[PartialMessage]) -> None:
        """Delete messages. One that cannot be deleted just now stays on record, and is tried again."""
        for message in messages:
            try:
                await platform.send(OutgoingDeletion(message.address, message.outside_id))
            except DeliveryError as error:
                FAILURE_COUNTS["send"] += 1
                logger.warning("An unfinished reply in %s was not deleted (%s).", message.address, error)
                if not error.final:
                    until = self.clock() + (error.retry_after or _RETRY_AFTER)
                    await self.store.write(postpone_deletion, message, until)
                    continue
            await retry_until_stored(partial(self._write, drop_partial, message))

    async def _write(
        self, work: Callable[[Connection, PartialMessage], None], message: PartialMessage
    ) -> None:
        await self.store.within(Scope.place(message.place)).write(work, message)
