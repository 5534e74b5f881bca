"""Telegram's users, chats and messages in the core's terms."""

from functools import partial

import telegram
from telegram import MessageEntity
from telegram.constants import ChatType
from telegram.error import TelegramError

from dreamkin_bot.platforms.events import (
    IMAGE_TYPES,
    Attachment,
    Incoming,
    Medium,
    Origin,
    Venue,
    private_address,
)
from dreamkin_memory import PUBLIC, Address, Room

NAME = "telegram"

AnyChat = telegram.Chat | telegram.ChatFullInfo
Download = telegram.PhotoSize | telegram.Voice | telegram.Document


def address_of(chat_or_user: int, topic: int | None = None) -> Address:
    return Address(NAME, f"{chat_or_user}/{topic}" if topic else str(chat_or_user))


def chat_and_topic(place: Address) -> tuple[int, int | None]:
    chat, _, topic = place.outside_id.removeprefix("@").partition("/")
    return int(chat), int(topic) if topic else None


def topic_of(message: telegram.Message) -> int | None:
    """Find the forum topic that a message is in.

    Elsewhere, General included, a thread id only marks a chain of replies and cannot be sent to.
    """
    return message.message_thread_id if message.is_topic_message else None


def origin_of(user: telegram.User, chat: AnyChat, topic: int | None, *, admin: bool = False) -> Origin:
    account = address_of(user.id)
    if chat.type == ChatType.PRIVATE:
        return Origin(
            account, user.first_name, private_address(account), bot=user.is_bot, locale=user.language_code
        )
    group = address_of(chat.id)
    room = Room(group, group, readers=frozenset({PUBLIC} if chat.username else ()))
    venue = Venue(chat.title or "a group", room)
    if topic:
        venue = Venue(f"{venue.name} #{topic}", room, (group, venue))
    return Origin(
        account,
        user.first_name,
        address_of(chat.id, topic),
        venue=venue,
        admin=admin,
        bot=user.is_bot,
        locale=user.language_code,
    )


def replied_to(message: telegram.Message) -> telegram.Message | None:
    """Find the message that one really replies to.

    Every message in a topic is given as a reply to the topic's creation.
    """
    quoted = message.reply_to_message
    return None if quoted is None or quoted.forum_topic_created else quoted


def incoming_of(message: telegram.Message, origin: Origin, me: telegram.User) -> Incoming:
    kinds: list[str | None] = [MessageEntity.MENTION, MessageEntity.TEXT_MENTION]
    mentions = message.parse_entities(kinds) | message.parse_caption_entities(kinds)
    named = [
        entity.user.id == me.id if entity.user else text.lower() == f"@{me.username}".lower()
        for entity, text in mentions.items()
    ]
    quoted = replied_to(message)
    if quoted and quoted.from_user and quoted.from_user != message.from_user:
        named.append(quoted.from_user.id == me.id)
    links = message.parse_entities([MessageEntity.TEXT_LINK]) | message.parse_caption_entities(
        [MessageEntity.TEXT_LINK]
    )
    text = "\n".join([message.text or message.caption or "", *(f"[link: {each.url}]" for each in links)])
    ours = (quoted.text or "") if quoted and quoted.from_user and quoted.from_user.id == me.id else ""
    return Incoming(
        origin,
        f"[forwarded] {text}" if message.forward_origin and text else text,
        message.date,
        str(message.message_id),
        attachments=_attachments(message),
        replied_to=str(quoted.message_id) if quoted else None,
        summons=any(named),
        aside=not all(named),
        replied_speaker=ours.partition(":")[0] or None,
    )


def _attachments(message: telegram.Message) -> tuple[Attachment, ...]:
    if message.photo:
        return (_downloadable(Medium.IMAGE, "image/jpeg", message.photo[-1]),)
    if message.voice:
        return (_downloadable(Medium.VOICE, message.voice.mime_type or "audio/ogg", message.voice),)
    if message.sticker:
        return (Attachment(Medium.STICKER, message.sticker.emoji or ""),)
    if message.animation:  # it comes as a document too
        return (Attachment(Medium.GIF, message.animation.file_name or ""),)
    if message.document and message.document.mime_type in IMAGE_TYPES:
        return (_downloadable(Medium.IMAGE, message.document.mime_type, message.document),)
    if file := message.document or message.video or message.audio:
        return (Attachment(Medium.FILE, file.file_name or ""),)
    if message.video_note or message.story:
        return (Attachment(Medium.FILE, "a video" if message.video_note else "a story"),)
    return tuple(filter(None, [_in_words(message)]))


def _in_words(message: telegram.Message) -> Attachment | None:
    """Describe what is no file. A phone number is left out, and a position is given only to a kilometre."""
    if venue := message.venue:
        return Attachment(Medium.LOCATION, f"{venue.title}, {venue.address}")
    if spot := message.location:
        return Attachment(
            Medium.LOCATION, f"near latitude {spot.latitude:.2f}, longitude {spot.longitude:.2f}"
        )
    if contact := message.contact:
        return Attachment(Medium.CONTACT, f"{contact.first_name} {contact.last_name or ''}")
    if poll := message.poll:
        return Attachment(Medium.POLL, " / ".join([poll.question, *(each.text for each in poll.options)]))
    return (
        Attachment(Medium.DICE, f"{message.dice.emoji} came up {message.dice.value}")
        if message.dice
        else None
    )


def uploads_in(message: telegram.Message) -> tuple[Attachment, ...]:
    """List the files that came with a command, or that it replies to."""
    holders = filter(None, (message, replied_to(message)))
    files = filter(None, (each.document or (each.photo[-1] if each.photo else None) for each in holders))
    return tuple(
        Attachment(
            Medium.IMAGE if isinstance(it, telegram.PhotoSize) else Medium.FILE,
            getattr(it, "file_name", None) or "",
            "",
            it.file_size,
            partial(_download, it),
        )
        for it in files
    )


def _downloadable(medium: Medium, mime: str, file: Download) -> Attachment:
    return Attachment(medium, "", mime, file.file_size, partial(_download, file))


async def _download(file: Download) -> bytes | None:
    try:
        return bytes(await (await file.get_file()).download_as_bytearray())
    except TelegramError:  # not logged: a file's address holds the token
        return None
