"""Step 6. Sends what is in the outbox, in order within each place.

Sending and recording the send are two steps. If the gateway is killed between them, or the platform's answer
is lost, one message in that place is sent again. Discord drops such a repeat, except from a webhook, and
Telegram cannot.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from dreamkin_bot.chat.partial_messages import PartialMessages
from dreamkin_bot.chat.speech import Speech
from dreamkin_bot.chat.texting import bursts_of, reaction_in
from dreamkin_bot.config.settings import ReplySettings
from dreamkin_bot.platforms.adapter import Capabilities, DeliveryError, Platform
from dreamkin_bot.platforms.outgoing import (
    Outgoing,
    OutgoingAudio,
    OutgoingButtons,
    OutgoingNotice,
    OutgoingReaction,
    OutgoingText,
)
from dreamkin_bot.platforms.signatures import FOR_ANYONE, ShownButton
from dreamkin_memory import (
    FAILURE_COUNTS,
    Clock,
    Connection,
    Lease,
    OutboxMessage,
    PartialMessage,
    PlaceId,
    Scope,
    SendAs,
    Store,
    drop_partial,
    get_place,
    next_to_send,
    note_send_failure,
    note_sent,
    partials_of,
    report_failure,
    retry_until_stored,
)
from dreamkin_personality.character.roster import Roster

_TYPED_A_SECOND = 40  # characters
_MOST_FAULTS = 5  # of Dreamkin's own, before a message is given up on so that those behind it can go

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sender:
    store: Store
    roster: Roster
    clock: Clock
    settings: ReplySettings
    speech: Speech

    @property
    def partials(self) -> PartialMessages:
        return PartialMessages(self.store, self.clock)

    async def deliver(
        self,
        platforms: Mapping[str, Platform],
        place: PlaceId,
        leases: Mapping[str, Lease] | None = None,
        on_sent: Callable[[OutboxMessage], None] | None = None,
    ) -> None:
        """Delete what an abandoned reply has left in a place, and send all that waits for it.

        A part is sent twice only if the platform took it and this process never recorded that.
        """
        store, clock = self.store.within(Scope.place(place)), self.clock
        await self.partials.delete_abandoned(platforms, place)
        while message := await store.read_briefly(next_to_send, place, clock(), leases or {}):
            if message.address.platform not in platforms:
                return
            try:
                await self._send(platforms[message.address.platform], message)
            except DeliveryError as error:
                FAILURE_COUNTS["send"] += 1
                outcome = "Giving up." if error.final else "It will be sent again."
                logger.warning("A message to %s was not delivered (%s). %s", message.address, error, outcome)
                await store.write(note_send_failure, message, clock(), error.retry_after, final=error.final)
            except BrokenPipeError:  # whoever was reading the terminal has gone
                raise
            except Exception as error:  # noqa: BLE001 (whatever went wrong, it must not be sent again at once)
                report_failure("send", f"A message to {message.address} was not delivered.", error)
                await store.write(
                    note_send_failure, message, clock(), None, final=message.failures >= _MOST_FAULTS
                )
            else:
                if on_sent:
                    on_sent(message)
                if message.last:
                    return

    async def avatar(self, speaker: str | None) -> str | bytes | None:
        roster = self.roster
        if speaker is None:
            return None
        return await asyncio.to_thread(lambda: roster.get(speaker).avatar_url or roster.avatar(speaker))

    async def _send(self, platform: Platform, message: OutboxMessage) -> None:
        store, clock = self.store.within(Scope.place(message.place)), self.clock
        texts = bursts_of(message.text) if message.send_as is SendAs.TEXTING else [message.text]
        signed = message.speaker if message.signed else None
        parts = [part for text in texts if text for part in platform.split(text, signed)]
        if await _react(platform, message):
            parts = []
        spoken = (
            bool(parts) and message.send_as is SendAs.VOICE and OutgoingAudio in platform.capabilities.sends
        )
        avatar = None if message.in_a_dm else await self.avatar(message.speaker)
        begun = await store.read_briefly(partials_of, message.place, message.stream) if message.stream else {}
        await self.partials.delete(platform, (each for part, each in begun.items() if part >= len(parts)))
        if message.parts_sent >= len(parts) + spoken:
            await store.write(note_sent, message, message.parts_sent, None, clock())
        for number in range(message.parts_sent, len(parts)):
            last, nonce = number + 1 == len(parts), f"{message.id}-{number}"
            outgoing = _outgoing(platform.capabilities, message, parts[number], nonce, avatar, last=last)
            if number == 0 and isinstance(outgoing, OutgoingText):
                outgoing = replace(outgoing, answers=message.answers)
            if number and len(texts) > 1:
                await self._pause(platform, message, parts[number])
            sent, finished = await self._send_part(platform, outgoing, begun.get(number))
            # To give up here would send it again, and with a full disk for ever.
            await retry_until_stored(
                partial(
                    store.write,
                    _note_part,
                    message,
                    number + 1,
                    sent,
                    clock() if last and not spoken else None,
                    finished,
                )
            )
        if spoken and message.parts_sent <= len(parts):
            sent = await self._say_aloud(platform, message)
            await retry_until_stored(partial(store.write, note_sent, message, len(parts) + 1, sent, clock()))

    async def _pause(self, platform: Platform, message: OutboxMessage, text: str) -> None:
        """Leave a moment between two short messages, as if the second were being typed."""
        if seconds := min(len(text) / _TYPED_A_SECOND, self.settings.burst_seconds):
            async with platform.typing(message.address, message.speaker or ""):
                await asyncio.sleep(seconds)

    async def _say_aloud(self, platform: Platform, message: OutboxMessage) -> str | None:
        """Send a reply's voice message, and return its id. The text has gone, so a failure is only logged."""
        place = await self.store.read_briefly(get_place, message.place)
        audio = await self.speech.read_aloud(
            message.text, message.speaker or "", message.address, place.circle.id
        )
        still = await self.store.read_briefly(next_to_send, message.place, self.clock(), {})
        if not (audio and still and (still.id, still.text) == (message.id, message.text)):
            return None  # it may have been erased or withheld while it was being read
        try:
            return await platform.send(audio)
        except DeliveryError as error:
            logger.warning("A voice message to %s was not delivered (%s).", message.address, error)
            return None

    async def _send_part(
        self, platform: Platform, outgoing: Outgoing, begun: PartialMessage | None
    ) -> tuple[str | None, PartialMessage | None]:
        """Send one part. Return its id, and the partial message that it has taken the place of."""
        if begun and isinstance(outgoing, OutgoingText):
            try:
                return await platform.send(replace(outgoing, replaces=begun.outside_id)), begun
            except DeliveryError as error:
                if not error.final:
                    raise
            await self.partials.delete(platform, [begun])  # it cannot be edited, or someone has deleted it
        return await platform.send(outgoing), None


async def _react(platform: Platform, message: OutboxMessage) -> bool:
    """Send a reply as a reaction, if it is one. Return false if it is to go as text after all."""
    emoji = reaction_in(message.text)
    if not (emoji and message.reacts_to and OutgoingReaction in platform.capabilities.sends):
        return False
    try:
        await platform.send(OutgoingReaction(message.address, message.reacts_to, emoji))
    except DeliveryError as error:
        if not error.final:
            raise
        return False
    return True


def _note_part(
    db: Connection,
    message: OutboxMessage,
    parts: int,
    outside_id: str | None,
    ended: datetime | None,
    finished: PartialMessage | None,
) -> None:
    note_sent(db, message, parts, outside_id, ended)
    if finished:
        drop_partial(db, finished)


def _outgoing(
    can: Capabilities,
    message: OutboxMessage,
    text: str,
    nonce: str,
    avatar: str | bytes | None,
    *,
    last: bool,
) -> Outgoing:
    if message.speaker:
        return OutgoingText(message.address, text, message.speaker, nonce, avatar)
    if message.offers and last and OutgoingButtons in can.sends:
        buttons = tuple(ShownButton(label, FOR_ANYONE + command) for label, command in message.offers)
        return OutgoingButtons(message.address, text, buttons, nonce)
    return OutgoingNotice(message.address, text, nonce)
