"""Finds what a provider's content filter has stopped at, so that the rest of a conversation can go on."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from dreamkin_bot.chat.reply.retry_draft import Accepted
from dreamkin_bot.chat.reply.situation import Briefing
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.llm.api_errors import UnexplainedRefusalError
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    ContentRefusedError,
    InvalidAnswerError,
    Memory,
    Message,
    ModelError,
    Request,
    Role,
    Turn,
    require_unchanged,
)

_MOST_PROBES = 24  # enough to find two lines among 64

logger = logging.getLogger(__name__)


class LinesRefusedError(ContentRefusedError):
    """A reply was refused for these messages."""

    def __init__(self, cause: ModelError, lines: Sequence[Message]) -> None:
        super().__init__(str(cause))
        self.lines = lines


async def past_the_filter(writer: Writer, write: Callable[[], Awaitable[Accepted]]) -> Accepted:
    """Write a reply, or raise `LinesRefusedError` with the messages that stand in its way.

    If no line is refused by itself, the cause may be something recalled, so that is left out once. If the
    character itself is refused, no message is to blame: the error stands, and they go on waiting.
    An unexplained refusal is traced in the same way, and if no line is its cause, a shorter prompt is tried.
    """
    try:
        return await write()
    except (ContentRefusedError, UnexplainedRefusalError) as error:
        filtered = isinstance(error, ContentRefusedError)
        if await _is_refused(writer, [text for each in _of_the_present(writer) for text in each.standing]):
            if filtered:
                raise ContentRefusedError(f"{error} It refuses the character's own description.") from error
            raise
        found = await _refused_items(writer)
        if lines := [each for each in found if isinstance(each, Message)]:
            raise LinesRefusedError(error, lines) from error
        logger.warning("A reply is asked for again, with no memories and no tools. %s", error)
        for memory in found:
            logger.warning("The provider refuses the memory #%d. Have it corrected or forgotten.", memory.id)
        writer.halvings = max(writer.halvings, 0 if filtered else 2)
    _drop_the_past(writer)
    await writer.tool_context.memory.store.read_briefly(require_unchanged, writer.situation.in_view)
    try:
        return await write()
    except ContentRefusedError as error:
        raise LinesRefusedError(error, writer.situation.latest) from error


async def _refused_items(writer: Writer) -> list[Message | Memory]:
    """Halve the conversation and what was recalled, down to single refused items. There may be none."""
    situation = writer.situation
    items = (source.item for each in writer.given for source in each.sources)
    recalled = {each.id: each for each in items if isinstance(each, Message | Memory)}
    parts: list[Sequence[Message | Memory]] = [situation.latest, situation.recent, list(recalled.values())]
    suspects = deque(part for part in parts if part)
    found: list[Message | Memory] = []
    for _ in range(_MOST_PROBES):
        if not suspects:
            break
        lines = suspects.popleft()
        await writer.tool_context.memory.store.read_briefly(require_unchanged, lines)  # or it was erased
        if await _is_refused(writer, [line.text for line in lines]):
            if half := len(lines) // 2:
                suspects.extendleft((lines[:half], lines[half:]))
            else:
                found += lines
    return found


def _drop_the_past(writer: Writer) -> None:
    """Leave a writer nothing but the character and the conversation in view."""
    writer.situation, writer.briefings = replace(writer.situation, summary=None), _of_the_present(writer)
    writer.tools, writer.findings = {}, []
    writer.sentences.start_afresh()  # it may tell of what is dropped, whose erasure would then miss it


def _of_the_present(writer: Writer) -> list[Briefing]:
    return [each for each in writer.briefings if all(source.role is Role.PERSONA for source in each.sources)]


async def _is_refused(writer: Writer, texts: Sequence[str]) -> bool:
    situation = writer.situation
    turns = (Turn("user", prompt("model.filter_probe", lines=texts)),)
    request = Request("check", turns, 16, 0, circle=situation.place.circle.id)
    try:
        await writer.model.complete(request)
    except (ContentRefusedError, UnexplainedRefusalError):
        return True
    except InvalidAnswerError:
        pass  # the answer is not read
    return False
