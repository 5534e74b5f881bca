"""Notes how far each place was heard, and reads from its history what happened while the bot was away."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import discord

from dreamkin_bot.platforms.discord.convert import NETWORK_ERRORS, Channel
from dreamkin_bot.platforms.discord.editing import UNFINISHED
from dreamkin_memory import Address

_DEPTH = 200  # the most messages that are looked at in one place
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE = 10003, 10008

logger = logging.getLogger(__name__)


class Bookmarks:
    """How far each place had been heard when the bot went away, until it is caught up on."""

    def __init__(self, read: Callable[[], Awaitable[dict[Address, datetime]]]) -> None:
        self.disconnections = 0
        self._away: set[int] = set()  # the shards that are disconnected
        self._read = read
        self._marks: dict[Address, datetime] = {}
        self._reading = asyncio.Lock()  # a read waits for the database, and no new message may pass it

    async def mark(self) -> None:
        """Mark every place, before any new message moves it on. An earlier mark stands."""
        async with self._reading:
            self._marks = await self._read() | self._marks

    async def note_disconnection(self, shard: int) -> None:
        self._away.add(shard)
        self.disconnections += 1
        await self.mark()

    def note_return(self, shard: int) -> None:
        self._away.discard(shard)

    async def all(self) -> dict[Address, datetime]:
        async with self._reading:
            return dict(self._marks)

    async def of(self, place: Address) -> datetime | None:
        async with self._reading:
            return self._marks.get(place)

    @contextmanager
    def catching_up(self, place: Address, disconnections: int, *, live: bool = False) -> Iterator[None]:
        """Remove a place's mark once its history has been read, or has been refused.

        The mark stays if more may have been missed: if the bot has been disconnected since that count was
        taken, or if a shard is away and no `live` message shows that it is not this place's.
        """
        try:
            yield
        except (discord.HTTPException, *NETWORK_ERRORS) as error:
            logger.warning("Cannot catch up on %s (%s).", place, error)
            if not isinstance(error, discord.Forbidden | discord.NotFound):
                return
        if self.disconnections == disconnections and (live or not self._away):
            self._marks.pop(place, None)

    def note_replay(self) -> None:
        """Discord replays what a resumed session missed, so no mark is needed once every shard is back."""
        if not self._away:
            self._marks = {}


@dataclass(frozen=True)
class Missed:
    said: Sequence[discord.Message] = ()  # by people, oldest first
    edited: Sequence[discord.Message] = ()
    deleted: Sequence[str] = ()
    unfinished: Sequence[discord.Message] = ()  # these look like partial replies, whoever sent them


async def look_back(channel: object, since: datetime, logged: Sequence[str]) -> Missed:
    if not isinstance(channel, discord.abc.Messageable):
        return Missed()
    latest = [message async for message in channel.history(limit=_DEPTH)][::-1]
    said = [each for each in latest if each.created_at > since and not each.author.bot]
    if isinstance(channel, Channel):
        await _fetch_roles(channel.guild, said)
    horizon, shown = latest[0].id if len(latest) == _DEPTH else 0, {each.id for each in latest}
    absent = [each for each in logged if int(each) > horizon and int(each) not in shown]
    return Missed(
        said,
        [each for each in latest if each.edited_at and each.edited_at > since],
        [each for each in absent if await _was_deleted(channel, int(each))],
        [each for each in latest if each.content.endswith(UNFINISHED) and str(each.id) not in logged],
    )


async def _fetch_roles(guild: discord.Guild, messages: Sequence[discord.Message]) -> None:
    """Fetch the authors' roles, which history leaves out."""
    members = {}
    for author in {message.author.id for message in messages}:
        with suppress(discord.NotFound):  # they have left since
            members[author] = await guild.fetch_member(author)
    for message in messages:
        message.author = members.get(message.author.id, message.author)


async def _was_deleted(channel: discord.abc.Messageable, message: int) -> bool:
    """Ask Discord whether a message was deleted.

    Absence is no ground for erasing: a bot that may not read a history is shown an empty one.
    """
    try:
        await channel.fetch_message(message)
    except discord.NotFound as error:
        return error.code == _UNKNOWN_MESSAGE
    return False


async def was_channel_deleted(client: discord.Client, channel: int) -> bool:
    """Ask Discord about a channel that it did not list. An archived thread is not listed either."""
    try:
        await client.fetch_channel(channel)
    except discord.NotFound as error:
        return error.code == _UNKNOWN_CHANNEL
    except (discord.DiscordException, *NETWORK_ERRORS):
        return False
    return False
