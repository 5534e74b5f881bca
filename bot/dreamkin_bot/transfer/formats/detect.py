"""Tells by its contents which app wrote a file, and reads it."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from dreamkin_bot.transfer.documents import NOT_HISTORY, Document, refusal
from dreamkin_bot.transfer.entries import GUESSED, Entry, Options, Skip, dated_id
from dreamkin_bot.transfer.formats import (
    chatgpt,
    discord_exporter,
    log_format,
    own_export,
    sillytavern,
    telegram_export,
    whatsapp,
)
from dreamkin_bot.transfer.formats.json_stream import first_keys
from dreamkin_memory import TEXT_LIMIT, tidy_name

Reader = Callable[[Document, Options], Iterator[Entry | Skip]]

_HEAD = 65_536
_TELLTALE_KEYS: tuple[tuple[set[str], Reader], ...] = (
    ({own_export.MARK}, own_export.read),
    ({"speaker"}, log_format.read),
    ({"mes", "is_user", "user_name", "chat_metadata"}, sillytavern.read),
    ({"guild", "channel"}, discord_exporter.read),
    ({"mapping"}, chatgpt.read),
    ({"messages", "chats", "about", "personal_information"}, telegram_export.read),
    ({"id", "time", "text"}, log_format.read),
)


def read_history(document: Document, options: Options) -> Iterator[Entry | Skip]:
    """Read a document in whatever format it is.

    Every entry has an id, a speaker and, unless it has expired, some text that fits in a message.
    """
    moment, alike = None, Counter[str]()
    for found in _recognise(document)(document, options):
        if isinstance(found, Skip):
            yield found
            continue
        if not (found.text.strip() or found.expired):
            yield Skip.EMPTY
            continue
        entry = replace(found, speaker=tidy_name(found.speaker) or "Someone")
        if len(entry.outside_id) > log_format.ID_LIMIT:
            raise refusal(
                entry.origin, f"its id runs past {log_format.ID_LIMIT} characters. Export it again."
            )
        if not entry.outside_id:
            # Made from the words, so that a later, longer export of the same chat gives the same ids.
            if entry.said_at != moment:
                moment, alike = entry.said_at, Counter()
            digest = _digest(entry.written or entry.text)
            alike[digest] += 1
            made_up = dated_id(entry.said_at, f"-{digest}-{alike[digest]}")
            entry = replace(entry, outside_id=GUESSED + made_up if entry.guessed else made_up)
        yield from _in_parts(entry)


def is_role_play(document: Document) -> bool:
    return _recognise(document) is sillytavern.read


def _digest(text: str) -> str:
    """Hash a text's letters alone, since saving a file again may change its spaces and punctuation."""
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", text))
    return hashlib.sha256((letters or text).encode()).hexdigest()[:4]


def _in_parts(entry: Entry) -> Iterator[Entry]:
    for part, start in enumerate(range(0, len(entry.text) or 1, TEXT_LIMIT)):
        label = f"{entry.outside_id}+{part}" if part else entry.outside_id
        yield replace(entry, outside_id=label, text=entry.text[start : start + TEXT_LIMIT])


def _recognise(document: Document) -> Reader:
    head = document.head(_HEAD)
    keys = first_keys(head)
    if keys & {"spec", "first_mes"}:
        raise refusal(document, NOT_HISTORY)
    for telltale, reader in _TELLTALE_KEYS:
        if keys & telltale:
            return reader
    if whatsapp.looks_like(head):
        return whatsapp.read
    if not head or (head.startswith("{") and document.path.name.lower().endswith(".jsonl")):
        return log_format.read  # which names the line that is at fault
    raise refusal(
        document,
        "this is no chat that Dreamkin can read. Give a Dreamkin log or export, a SillyTavern chat, "
        "WhatsApp text, or JSON from Telegram, DiscordChatExporter or ChatGPT.",
    )
