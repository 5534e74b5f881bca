"""Looks up who can read a channel now, which Discord sends no event for."""

import discord

from dreamkin_bot.platforms import Belonging
from dreamkin_bot.platforms.discord.translation import NETWORK_ERRORS, Channel, find_channel
from dreamkin_memory.people import Address
from dreamkin_memory.rooms import Room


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
