"""Discord's users, channels and messages in the core's terms."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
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

_PREVIEW = 300  # characters
_EMOJI = re.compile(r"<a?:(\w{1,32}):\d{1,20}>")
_TIMESTAMP = re.compile(r"<t:(\d{1,10})(?::\w)?>")
_COMMAND = re.compile(r"<(/[\w -]{1,100}):\d{1,20}>")
_SIGNATURE = re.compile(r"\*\*([^\n]{1,160})\*\*\n")  # where the bot speaks for a character

Channel = discord.abc.GuildChannel | discord.Thread


def address_of(thing: discord.abc.Snowflake) -> Address:
    return Address(NAME, str(thing.id))


async def find_channel(client: discord.Client, channel: int) -> Channel | discord.abc.PrivateChannel:
    """Find a channel, fetching it if need be.

    Archived threads and most DMs are not in the library's cache.
    """
    return client.get_channel(channel) or await client.fetch_channel(channel)


def incoming_of(
    message: discord.Message,
    origin: Origin,
    is_own: Callable[[discord.Message], bool],
    me: discord.abc.Snowflake,
) -> Incoming:
    reference = message.reference if message.type is discord.MessageType.reply else None
    quoted = reference.resolved if reference and isinstance(reference.resolved, discord.Message) else None
    ours = quoted if quoted and is_own(quoted) else None
    named = {user.id for user in (*message.mentions, *([quoted.author] if quoted else []))}
    named -= {message.author.id, ours.author.id if ours and ours.webhook_id else None}
    # The bot's role has its name, and is often picked for it.
    own_role = message.guild.self_role if message.guild else None
    signature = _SIGNATURE.match(ours.content) if ours and not ours.webhook_id else None
    return Incoming(
        origin,
        text_of(message),
        message.created_at,
        str(message.id),
        attachments=attachments_of(message),
        replied_to=str(reference.message_id) if reference else None,
        summons=me.id in named or own_role in message.role_mentions or ours is not None,
        aside=bool(named - {me.id}),
        replied_speaker=signature[1] if signature else ours.author.name if ours else None,
    )


def text_of(message: discord.Message) -> str:
    """Put a message into words as it is shown: with its title, its previews, and names in place of codes."""
    text = _EMOJI.sub(r":\1:", message.clean_content.replace("@\u200b", "@"))
    text = _TIMESTAMP.sub(
        lambda found: f"{datetime.fromtimestamp(int(found[1]), UTC):%Y-%m-%d %H:%M} UTC", text
    )
    channel = message.channel
    title = (
        [f"[post: {channel.name}]"]
        if isinstance(channel, discord.Thread) and channel.id == message.id
        else []
    )
    forwarded = [f"[forwarded] {each.content}" for each in message.message_snapshots if each.content]
    previews = [
        f"[preview: {' '.join(words.split())[:_PREVIEW]}]"
        for each in message.embeds
        if (words := ". ".join(filter(None, (each.title, each.description))))
    ]
    return "\n".join([*title, _COMMAND.sub(r"\1", text), *forwarded, *previews]).strip()


def attachments_of(message: discord.Message) -> tuple[Attachment, ...]:
    found = [
        *map(_attachment, message.attachments),
        *(Attachment(Medium.STICKER, it.name) for it in message.stickers),
    ]
    if poll := message.poll:
        found.append(
            Attachment(Medium.POLL, " / ".join([poll.question, *(each.text for each in poll.answers)]))
        )
    return tuple(found)


def upload_of(file: discord.Attachment) -> Attachment:
    return Attachment(Medium.FILE, file.filename, size=file.size, fetch=partial(_download, file))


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
