"""The JSON that Telegram Desktop exports: one chat, or a whole account."""

from collections.abc import Iterator

from pydantic import Field

from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.transfer.documents import Document, refusal
from dreamkin_bot.transfer.entries import Entry, Options, Skip
from dreamkin_bot.transfer.formats.json_stream import Position, Record, first_keys, records, understanding
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import name_key, tidy_name


class _Run(Record):
    text: str = ""
    href: str = ""


class _Message(Record):
    id: str = Field("", max_length=100)
    type: str = "message"
    date_unixtime: str = ""
    date: str = ""  # on the clock of whoever exported it
    speaker: str = Field("Deleted Account", alias="from")
    text: str | list[str | _Run] = ""
    sticker_emoji: str = ""

    @property
    def words(self) -> str:
        runs = [self.text] if isinstance(self.text, str) else self.text
        return "".join(map(_spell, runs)) or self.sticker_emoji


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    chosen = _choose_chat(document, options.chat)
    for position, raw in records(document, "messages.*", "chats.list.*.messages.*"):
        if position[:-2] != chosen:
            yield Skip.OTHER_CHAT
            continue
        origin = f"{document}, message {int(position[-1]) + 1}"
        with understanding(origin):
            message = _Message.model_validate(raw)
            said_at = read_time(message.date_unixtime or message.date, options.zone, options.dates)
        if message.type.strip().lower() == "service":
            yield Skip.NOTICE
        elif not message.words.strip():
            yield Skip.MEDIA
        else:
            yield Entry(origin, message.id, said_at, message.speaker, message.words)


def _spell(run: str | _Run) -> str:
    return run if isinstance(run, str) else f"{run.text} ({run.href})" if run.href else run.text


def _choose_chat(document: Document, wanted: str | None) -> Position:
    """Choose one chat of a whole account.

    An account's chats had different audiences, so they are never poured into one conversation.
    """
    if "messages" in first_keys(document.head()):
        return ()
    chats: dict[Position, dict[str | int, str]] = {}
    for position, value in records(document, "chats.list.*.name", "chats.list.*.id", "chats.list.*.type"):
        chats.setdefault(position[:-1], {})[position[-1]] = tidy_name(str(value or ""))
    if not chats:
        return ()
    matches = [
        at for at, chat in chats.items() if not wanted or name_key(wanted) in map(name_key, chat.values())
    ]
    if len(matches) == 1:
        return matches[0]
    names = [
        f"{chats[at].get('name') or 'unnamed'} ({chats[at].get('id', 'no id')})" for at in matches or chats
    ]
    listed = ", ".join(names[:20]) + (" and more" if len(names) > 20 else "")
    option = for_caller("--chat", "chat=")
    raise refusal(document, f"choose one of its chats with {option}, by name or id: {listed}.")
