"""Discord's users, channels and messages in the core's terms."""

from functools import partial

import aiohttp
import discord

from dreamkin_bot.platforms.events import (
    IMAGE_TYPES,
    Attachment,
    Incoming,
    Medium,
    Origin,
)
from dreamkin_memory import Address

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
