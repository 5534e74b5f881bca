"""The JSON that DiscordChatExporter writes."""

from collections.abc import Iterator

from pydantic import Field

from dreamkin_bot.transfer.documents import Document
from dreamkin_bot.transfer.entries import Entry, Options, Skip
from dreamkin_bot.transfer.formats.json_stream import Record, records, understanding
from dreamkin_bot.transfer.formats.timestamps import read_time

# Kinds that the exporter has no name for keep Discord's numbers: 20 and 23 are a bot's answers to commands.
_SPOKEN = {"default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}


class _Author(Record):
    name: str = ""
    nickname: str = ""


class _Embed(Record):
    description: str = ""


class _Message(Record):
    id: str = Field("", max_length=100)
    type: str = "Default"
    timestamp: str
    content: str = ""
    author: _Author
    embeds: tuple[_Embed, ...] = ()  # some bots speak only in these


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    for number, (_, raw) in enumerate(records(document, "messages.*"), start=1):
        origin = f"{document}, message {number}"
        with understanding(origin):
            message = _Message.model_validate(raw)
            said_at = read_time(message.timestamp, options.zone, options.dates)
        text = message.content or "\n\n".join(embed.description for embed in message.embeds)
        if message.type.strip().lower() not in _SPOKEN:
            yield Skip.NOTICE
        elif not text.strip():
            yield Skip.MEDIA
        else:
            yield Entry(
                origin, message.id, said_at, message.author.name, text, nickname=message.author.nickname
            )
