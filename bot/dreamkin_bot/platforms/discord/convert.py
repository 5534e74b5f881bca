"""Discord's users, channels and messages in the core's terms."""

from functools import partial

import aiohttp
import discord

from dreamkin_bot.platforms.adapter import Belonging
from dreamkin_bot.platforms.events import (
    IMAGE_TYPES,
    Attachment,
    Incoming,
    Medium,
    Origin,
    Venue,
    private_address,
)
from dreamkin_memory import Address, Room

NAME = "discord"
LIMIT = 2000
NETWORK_ERRORS = (aiohttp.ClientError, OSError)

Channel = discord.abc.GuildChannel | discord.Thread


def address_of(thing: discord.abc.Snowflake) -> Address:
    return Address(NAME, str(thing.id))


async def find_channel(client: discord.Client, channel: int) -> Channel | discord.abc.PrivateChannel:
    """Find a channel, fetching it if need be.

    Archived threads and most DMs are not in the library's cache.
    """
    return client.get_channel(channel) or await client.fetch_channel(channel)


def origin_of(user: discord.User | discord.Member, channel: object) -> Origin:
    account = address_of(user)
    if not isinstance(channel, Channel):
        return Origin(account, user.display_name, private_address(account), bot=user.bot)
    member = user if isinstance(user, discord.Member) else None
    return Origin(
        account,
        user.display_name,
        address_of(channel),
        venue=venue_of(channel),
        admin=bool(member and member.guild_permissions.manage_guild),
        roles=frozenset(map(address_of, member.roles if member else [channel.guild.default_role])),
        bot=user.bot,
    )


def venue_of(channel: Channel) -> Venue:
    if not isinstance(channel, discord.Thread):
        return Venue(channel.name, _room_of(channel), adult=getattr(channel, "nsfw", False))
    alone = Room(address_of(channel), address_of(channel.guild))
    if channel.parent is None:
        return Venue(channel.name, alone)
    parent = venue_of(channel.parent)
    return Venue(
        channel.name,
        alone if channel.is_private() else parent.room,
        (address_of(channel.parent), parent),
        parent.adult,
    )


def _room_of(channel: discord.abc.GuildChannel) -> Room:
    """Work out a channel's audience.

    A channel is open only if everyone can view it and nobody is kept out.
    """
    guild, everyone = channel.guild, channel.guild.default_role
    own = {guild.me.id, guild.self_role.id if guild.self_role else None}
    views = {
        target.id: each.view_channel for target, each in channel.overwrites.items() if target.id not in own
    }
    for_all = views.pop(everyone.id, None)
    barred: set[int | str] = {target for target, may in views.items() if may is False}
    barred |= {"minors"} if getattr(channel, "nsfw", False) else set()
    readers = {target for target, may in views.items() if may}
    if for_all or (for_all is None and everyone.permissions.view_channel):
        if not barred:
            return Room(address_of(guild), address_of(guild))
        readers.add(everyone.id)
    elif for_all is None:
        readers |= {role.id for role in guild.roles if role.permissions.view_channel} - own
    return Room(
        address_of(channel), address_of(guild), frozenset(map(str, readers)), frozenset(map(str, barred))
    )


def incoming_of(message: discord.Message, origin: Origin, me: discord.abc.Snowflake) -> Incoming:
    reference = message.reference if message.type is discord.MessageType.reply else None
    quoted = reference.resolved if reference and isinstance(reference.resolved, discord.Message) else None
    named = {user.id for user in (*message.mentions, *([quoted.author] if quoted else []))} - {
        message.author.id
    }
    # The bot's role has its name, and is often picked for it.
    own_role = message.guild.self_role if message.guild else None
    forwarded = [f"[forwarded] {each.content}" for each in message.message_snapshots if each.content]
    stickers = [Attachment(Medium.STICKER, sticker.name) for sticker in message.stickers]
    return Incoming(
        origin,
        "\n".join([message.clean_content.replace("@\u200b", "@"), *forwarded]).strip(),
        message.created_at,
        str(message.id),
        attachments=(*map(_attachment, message.attachments), *stickers),
        replied_to=str(reference.message_id) if reference else None,
        summons=me.id in named or own_role in message.role_mentions,
        aside=bool(named - {me.id}),
    )


def _attachment(file: discord.Attachment) -> Attachment:
    mime = (file.content_type or "").partition(";")[0]
    if file.is_voice_message() or mime in IMAGE_TYPES:
        medium = Medium.IMAGE if mime in IMAGE_TYPES else Medium.VOICE
        return Attachment(medium, file.filename, mime, file.size, partial(_download, file))
    return Attachment(Medium.GIF if mime == "image/gif" else Medium.FILE, file.filename)


async def _download(file: discord.Attachment) -> bytes | None:
    try:
        return await file.read()
    except (discord.HTTPException, *NETWORK_ERRORS):
        return None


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
