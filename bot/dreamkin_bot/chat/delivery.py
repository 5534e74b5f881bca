"""Step 6. Sends what is in the outbox, in order within each place."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from dreamkin_bot.platforms.adapter import Capabilities, DeliveryError, Platform
from dreamkin_bot.platforms.outgoing import Outgoing, OutgoingButtons, OutgoingNotice, OutgoingText
from dreamkin_bot.platforms.signatures import FOR_ANYONE, ShownButton
from dreamkin_memory import (
    FAILURE_COUNTS,
    Clock,
    Lease,
    OutboxMessage,
    PlaceId,
    Store,
    next_to_send,
    note_send_failure,
    note_sent,
    report_failure,
    retry_until_stored,
)
from dreamkin_personality.character.roster import Roster

_MOST_FAULTS = 5  # of Dreamkin's own, before a message is given up on so that those behind it can go

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sender:
    store: Store
    roster: Roster
    clock: Clock

    async def deliver(
        self,
        platforms: Mapping[str, Platform],
        place: PlaceId,
        leases: Mapping[str, Lease] | None = None,
        on_sent: Callable[[OutboxMessage], None] | None = None,
    ) -> None:
        """Send all that waits for a place.

        A part is sent twice only if the platform took it and this process never recorded that.
        """
        store, clock = self.store, self.clock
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

    async def _send(self, platform: Platform, message: OutboxMessage) -> None:
        store, clock = self.store, self.clock
        parts = (
            platform.split(message.text, message.speaker if message.signed else None) if message.text else []
        )
        avatar = None if message.in_a_dm else await asyncio.to_thread(self._avatar, message.speaker)
        if message.parts_sent >= len(parts):
            await store.write(note_sent, message, message.parts_sent, None, clock())
        for number in range(message.parts_sent, len(parts)):
            last, nonce = number + 1 == len(parts), f"{message.id}-{number}"
            sent = await platform.send(
                _outgoing(platform.capabilities, message, parts[number], nonce, avatar, last=last)
            )
            # To give up here would send it again, and with a full disk for ever.
            await retry_until_stored(
                partial(store.write, note_sent, message, number + 1, sent, clock() if last else None)
            )

    def _avatar(self, speaker: str | None) -> str | bytes | None:
        roster = self.roster
        return (roster.get(speaker).avatar_url or roster.avatar(speaker)) if speaker else None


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
