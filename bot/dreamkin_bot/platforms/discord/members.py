"""Looks up what Discord sends no event for: who can read a channel now, and what was said while away."""

from contextlib import suppress
from datetime import datetime

import discord

from dreamkin_bot.platforms import Belonging
from dreamkin_bot.platforms.discord.translation import NETWORK_ERRORS, Channel, find_channel
from dreamkin_memory.people import Address
from dreamkin_memory.rooms import Room

_MISSED = 200  # the most messages that are caught up on in one place


async def belonging_of(client: discord.Client, account: Address, room: Room) -> Belonging | None:
    guild = client.get_guild(int(room.server.outside_id))
    if guild is None or guild.unavailable:
        return None
    try:
        member = await guild.fetch_member(int(account.outside_id))
        if room.address == room.server:
            return Belonging(member=True, joined=member.joined_at)
        channel = await find_channel(client, int(room.address.outside_id))
        if not isinstance(channel, Channel):
            return None
        allowed = channel.permissions_for(member)
        if isinstance(channel, discord.Thread) and channel.is_private() and not allowed.manage_threads:
            await channel.fetch_member(member.id)
        return Belonging(allowed.view_channel, member.joined_at)
    except discord.NotFound:
        return Belonging(member=False)
    except (discord.DiscordException, *NETWORK_ERRORS):
        return None


async def missed_messages(channel: object, since: datetime) -> list[discord.Message]:
    """People's latest messages, oldest first. History leaves out their roles, so those are fetched."""
    if not isinstance(channel, discord.abc.Messageable):
        return []
    latest = channel.history(limit=_MISSED, after=since, oldest_first=False)
    missed = [message async for message in latest if not message.author.bot]
    if isinstance(channel, Channel):
        members = {}
        for author in {message.author.id for message in missed}:
            with suppress(discord.NotFound):  # they have left since
                members[author] = await channel.guild.fetch_member(author)
        for message in missed:
            message.author = members.get(message.author.id, message.author)
    return missed[::-1]
