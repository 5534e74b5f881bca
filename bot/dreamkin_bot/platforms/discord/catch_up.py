"""Reads from a channel's history what was said, edited and deleted while the bot was away."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import discord

from dreamkin_bot.platforms.discord.convert import NETWORK_ERRORS, Channel
from dreamkin_bot.platforms.discord.editing import UNFINISHED

_DEPTH = 200  # the most messages that are looked at in one place
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE = 10003, 10008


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
