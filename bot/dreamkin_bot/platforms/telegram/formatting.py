"""Turns chat Markdown into Telegram's text and entities, changing nothing but the marks of formatting."""

import re
from itertools import accumulate

from telegram import MessageEntity

from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.markup import Span, Style, spans

TEXT_LIMIT = 4096
_ENTITY_LIMIT = 100
_MENTION = re.compile(r"(?<![\w/])@[A-Za-z0-9_]{3,}")
_TYPES = {
    Style.BLOCK: MessageEntity.PRE,
    Style.CODE: MessageEntity.CODE,
    Style.LINK: MessageEntity.TEXT_LINK,
    Style.BOLD: MessageEntity.BOLD,
    Style.ITALIC: MessageEntity.ITALIC,
    Style.STRUCK: MessageEntity.STRIKETHROUGH,
    Style.SPOILER: MessageEntity.SPOILER,
}


def split(markdown: str, limit: int = TEXT_LIMIT) -> list[str]:
    """Parts that each keep within the limits on length and on entities once they are formatted."""
    parts = []
    for part in splitting.split(markdown, limit):
        crowded = len(format_text(part)[1]) > _ENTITY_LIMIT
        parts += split(part, splitting.length(part) * 2 // 3) if crowded else [part]
    return parts


def format_text(markdown: str) -> tuple[str, list[MessageEntity]]:
    """Turn Markdown into text and entities.

    Telegram pings any @name that is not set as code, so every one is.
    """
    found = [span for span in spans(markdown) if markdown[span.inner.start : span.inner.stop].strip()]
    kept = [True] * len(markdown)
    for span in found:
        for mark in (*range(span.start, span.inner.start), *range(span.inner.stop, span.end)):
            kept[mark] = False
    text = "".join(character for character, keep in zip(markdown, kept, strict=True) if keep)
    position = [0, *accumulate(kept)]
    entities = [_entity(span, position[span.inner.start], position[span.inner.stop]) for span in found]
    code = [entity for entity in entities if entity.type in (MessageEntity.PRE, MessageEntity.CODE)]
    entities += [
        MessageEntity(MessageEntity.CODE, mention.start(), len(mention[0]))
        for mention in _MENTION.finditer(text)
        if not any(0 <= mention.start() - entity.offset < entity.length for entity in code)
    ]
    return text, list(MessageEntity.adjust_message_entities_to_utf_16(text, entities))


def _entity(span: Span, start: int, end: int) -> MessageEntity:
    return MessageEntity(
        _TYPES[span.style],
        start,
        end - start,
        url=span.closing[2:-1] if span.style is Style.LINK else None,
        language=span.opening.strip("` \t\n") or None if span.style is Style.BLOCK else None,
    )
