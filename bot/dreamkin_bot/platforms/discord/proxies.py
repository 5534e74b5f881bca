"""Tells who sent a message that Tupperbox, PluralKit or their like has reposted through a webhook.

Such a bot reposts a person's message without its tag, and deletes the original. No outside service is asked.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field

import discord
from cachetools import TTLCache

_KEPT_SECONDS, _KEPT = 15, 5000
_DELETION_SECONDS = 5
_QUOTE = re.compile(r"\A(?:>[^\n]*+\n){1,3}")  # how Tupperbox shows what a message replies to


@dataclass
class Original:
    message: discord.Message
    unclaimed: str  # one message can be reposted in parts, each under another name
    reposted_by: int | None = None  # a webhook
    deleted: asyncio.Event = field(default_factory=asyncio.Event)
    awaited: int = 0  # by so many reposts that may be of it
    replies: tuple[str, ...] = ()  # that the chat still showed when it was deleted


@dataclass(frozen=True)
class Repost:
    original: Original
    first: bool


class Proxies:
    """Holds people's latest messages for a few seconds, in memory alone."""

    def __init__(self) -> None:
        self._recent: TTLCache[int, Original] = TTLCache(_KEPT, _KEPT_SECONDS)

    def note(self, message: discord.Message) -> None:
        self._recent[message.id] = Original(message, message.content)

    def note_deletion(self, message: int) -> Original | None:
        if original := self._recent.get(message):
            original.deleted.set()
        return original

    def candidates(self, copy: discord.Message) -> list[Original]:
        here = [each for each in self._recent.values() if each.message.channel.id == copy.channel.id]
        holding = [each for each in here if _holds(each, copy)]
        return [each for each in holding if each.reposted_by in (None, copy.webhook_id)]

    async def trace(self, copy: discord.Message, candidates: list[Original]) -> Repost | None:
        """Find whose message this is. It must have been deleted: anyone may have written the same words."""
        await _deletions(candidates)
        candidates = [each for each in candidates if each.deleted.is_set()]
        if not _one_author(candidates):
            return None
        original = min(candidates, key=lambda each: len(each.unclaimed))
        first, original.reposted_by = original.reposted_by is None, copy.webhook_id
        original.unclaimed = original.unclaimed.replace(body_of(copy, original), "", 1)
        return Repost(original, first)


def body_of(copy: discord.Message, original: Original) -> str:
    whole = copy.content.strip()
    return whole if whole in original.message.content else _QUOTE.sub("", whole).strip()


def _holds(original: Original, copy: discord.Message) -> bool:
    if body := body_of(copy, original):
        return body in original.unclaimed
    files, copies = ([each.filename for each in it.attachments] for it in (original.message, copy))
    return bool(copies) and files == copies and original.reposted_by is None


def _one_author(candidates: list[Original]) -> bool:
    return len({each.message.author.id for each in candidates}) == 1


async def _deletions(candidates: list[Original]) -> None:
    """Wait for one person's message to be deleted. Where several people wrote the words, wait for all."""
    waits = [asyncio.create_task(each.deleted.wait()) for each in candidates]
    until = asyncio.FIRST_COMPLETED if _one_author(candidates) else asyncio.ALL_COMPLETED
    with suppress(ValueError):  # there are none
        await asyncio.wait(waits, timeout=_DELETION_SECONDS, return_when=until)
    for wait in waits:
        wait.cancel()
