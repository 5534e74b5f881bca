"""Edits and deletes the bot's messages, its webhooks' included, and paces the edits of a streamed reply."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

import discord
from cachetools import LRUCache

from dreamkin_bot.platforms.adapter import DeliveryError
from dreamkin_bot.platforms.discord.convert import NETWORK_ERRORS, Channel
from dreamkin_bot.platforms.discord.webhooks import webhook_of
from dreamkin_bot.platforms.rate_limit import Limit, RateLimiter

# Each leaves room for whole replies, under Discord's 50 requests a second, 5 messages or edits in 5 seconds
# in a channel, and 30 a minute through a channel's webhooks.
IN_ALL = Limit(25, 1)
IN_A_CHANNEL = Limit(1, 1.25)
THROUGH_WEBHOOKS = Limit(24, 60)
_REMEMBERED = 2000  # messages
UNFINISHED = " \N{INVISIBLE SEPARATOR}"  # ends a partial message, so that it can be found if its id is lost

AnyChannel = Channel | discord.abc.PrivateChannel | discord.PartialMessageable


class Editor:
    """Remembers who sent the latest messages, so that an edit is one request and not three."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._senders: LRUCache[int, discord.Webhook | None] = LRUCache(_REMEMBERED)
        self._headings: LRUCache[int, str] = LRUCache(_REMEMBERED)
        self._in_use: LRUCache[int, bool] = LRUCache(_REMEMBERED)  # or else it is being deleted as left over
        self._limiter = RateLimiter()

    def note_sender(self, message: int, hook: discord.Webhook | None, heading: str = "") -> None:
        """A `heading` stays above the text through every edit."""
        self._senders[message], self._headings[message], self._in_use[message] = hook, heading, True

    def claim_turn(self, channel: AnyChannel, *, opening: bool = False) -> None:
        """Count an update of an unfinished reply, or raise `DeliveryError` with how long it must wait.

        Edits stop sooner than `opening` words do, so that a long reply does not hide the next.
        """
        limits = {"all": IN_ALL, f"channel:{channel.id}": IN_A_CHANNEL}
        if isinstance(channel, Channel):
            home = channel.parent_id if isinstance(channel, discord.Thread) else channel.id
            most, seconds = THROUGH_WEBHOOKS
            limits[f"webhooks:{home}"] = Limit(most if opening else most * 3 // 4, seconds)
        if wait := self._limiter.claim(limits, time.monotonic()):
            raise DeliveryError("it is too soon", retry_after=timedelta(seconds=wait))

    async def edit(self, channel: AnyChannel, message: int, text: str, speaker: str) -> None:
        if not self._in_use.setdefault(message, True):
            raise DeliveryError("that message has been deleted", final=True)
        nobody = discord.AllowedMentions.none()
        if hook := await self._sender(channel, message):
            del self._senders[message]  # so that a webhook which has been deleted is not tried again
            content = self._headings.get(message, "") + text
            await hook.edit_message(
                message, content=content, thread=_thread(channel), allowed_mentions=nobody
            )
            self._senders[message] = hook
        else:
            content = with_name(channel, text, speaker)
            await self._own(channel, message).edit(content=content, allowed_mentions=nobody)

    async def delete(self, channel: AnyChannel, message: int) -> None:
        """A webhook may delete its own, where the bot would need a permission."""
        hook = await self._sender(channel, message)
        self._senders.pop(message, None)
        if hook:
            await hook.delete_message(message, thread=_thread(channel))
        else:
            await self._own(channel, message).delete()

    async def delete_left_over(self, channel: AnyChannel, unfinished: Iterable[int]) -> None:
        """Delete the unfinished messages that this process has neither sent nor taken over.

        Whichever comes first, that or an edit, rules out the other, so a finished reply is never deleted.
        """
        for message in unfinished:
            if not self._in_use.setdefault(message, False):
                with suppress(discord.HTTPException, *NETWORK_ERRORS):
                    await self.delete(channel, message)

    async def _sender(self, channel: AnyChannel, message: int) -> discord.Webhook | None:
        if not isinstance(channel, Channel):
            return None
        if message not in self._senders:
            if not isinstance(channel, discord.abc.Messageable):
                raise DeliveryError("that channel holds no messages", final=True)
            self._senders[message] = await webhook_of(await channel.fetch_message(message))
        return self._senders[message]

    def _own(self, channel: AnyChannel, message: int) -> discord.PartialMessage:
        return self._client.get_partial_messageable(channel.id).get_partial_message(message)


def with_name(channel: AnyChannel, text: str, speaker: str) -> str:
    """A character's words as the bot itself sends them. In a server, they go under its name."""
    return f"**{discord.utils.escape_markdown(speaker)}**\n{text}" if isinstance(channel, Channel) else text


def _thread(channel: AnyChannel) -> discord.abc.Snowflake:
    return channel if isinstance(channel, discord.Thread) else discord.utils.MISSING
