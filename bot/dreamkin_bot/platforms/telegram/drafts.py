"""Shows a reply as it is written: as a draft in a private chat, and elsewhere by editing a message."""

import secrets
from contextlib import suppress

import telegram
from telegram.error import BadRequest, InvalidToken

from dreamkin_bot.platforms.adapter import PlaceholderId
from dreamkin_bot.platforms.outgoing import OutgoingDeletion, OutgoingText
from dreamkin_bot.platforms.telegram.convert import chat_and_topic
from dreamkin_bot.platforms.telegram.formatting import format_text

# A bot cannot read a chat's history, so a message whose id it lost in a crash can never be deleted.
PLACEHOLDER = "…"
_DRAFT = "draft:"  # stands in front of a draft's number, where a message's id would be


async def send_text(bot: telegram.Bot, outgoing: OutgoingText) -> str:
    """Send a character's words, or put them in the place of earlier ones. A message ends any draft."""
    chat, topic = chat_and_topic(outgoing.place)
    text, entities = format_text(outgoing.text)
    earlier = outgoing.replaces
    if earlier and not earlier.startswith(_DRAFT):
        try:
            await bot.edit_message_text(text, chat, _message_id(earlier), entities=entities)
        except BadRequest as error:
            if "not modified" not in error.message:  # Telegram has no code for this
                raise
        return earlier
    if outgoing.partial and chat > 0:
        draft = int(earlier.removeprefix(_DRAFT)) if earlier else secrets.randbelow(2**31 - 1) + 1
        with suppress(BadRequest, InvalidToken):  # the library's name for the 404 of a server without drafts
            await bot.send_message_draft(chat, draft, text, topic, entities=entities)
            return f"{_DRAFT}{draft}"
    tie = None
    if outgoing.answers and outgoing.answers.isdigit():
        tie = telegram.ReplyParameters(int(outgoing.answers), allow_sending_without_reply=True)
    if outgoing.partial:
        sent = await bot.send_message(chat, PLACEHOLDER, message_thread_id=topic, reply_parameters=tie)
        return PlaceholderId(sent.message_id)
    sent = await bot.send_message(
        chat, text, entities=entities, message_thread_id=topic, reply_parameters=tie
    )
    return str(sent.message_id)


async def delete(bot: telegram.Bot, deletion: OutgoingDeletion) -> None:
    """Delete a message. A draft can only be emptied, and goes by itself within 30 seconds."""
    chat, topic = chat_and_topic(deletion.place)
    if deletion.message.startswith(_DRAFT):
        await bot.send_message_draft(chat, int(deletion.message.removeprefix(_DRAFT)), "", topic)
    else:
        await bot.delete_message(chat, _message_id(deletion.message))


def _message_id(outside_id: str) -> int:
    if not outside_id.isdigit():
        raise BadRequest("That message is from before the group moved")
    return int(outside_id)
