"""Keeps a platform's messages in step with an unfinished reply, and deletes those that are abandoned."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from dreamkin_bot.chat.streaming import PartialReply
from dreamkin_bot.platforms.adapter import DeliveryError, Platform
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
        placeholder = None if target.in_a_dm else platform.capabilities.placeholder
        for part, text in enumerate(parts):
            earlier = target.messages.get(part)
            if earlier and on_screen.get(part) == text:
                continue
            answers = None if part else target.answers
            outgoing = OutgoingText(
                target.address, text, reply.speaker, avatar=avatar, partial=True, answers=answers
            )
            message = earlier or PartialMessage(reply.place, target.address, reply.stream, part, "")
            if not earlier and placeholder:
                message = await self._send(platform, replace(outgoing, text=placeholder), message)
                outgoing = replace(outgoing, partial=False)  # its turn was the placeholder's
            await self._send(platform, outgoing, message)
            on_screen[part] = text

    async def _send(
        self, platform: Platform, outgoing: OutgoingText, message: PartialMessage
    ) -> PartialMessage:
        """Edit a message, or send it if it has no id yet. Store its id if that is new."""
        sent = await platform.send(replace(outgoing, replaces=message.outside_id or None))
        if sent and sent != message.outside_id:
            message = replace(message, outside_id=sent)
            await retry_until_stored(partial(self._write, note_partial, message))
        return message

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
