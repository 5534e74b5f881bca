"""Answers a visitor, within the allowance, and keeps nothing of what was said."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, tzinfo

from dreamkin_bot.platforms.rate_limit import RateLimiter
from dreamkin_bot.prompts import prompt
from dreamkin_bot.web.diary.allowance import TokenBudget, visitor_limits
from dreamkin_bot.web.diary.book import DiaryBook
from dreamkin_memory import (
    DIARY_LINE,
    ChatModel,
    Clock,
    DiaryRow,
    DreamkinError,
    ModelError,
    Request,
    StoreError,
    Turn,
    clip,
    distinctive_words,
    has_phrase,
    tokens,
    whole_sentences,
)

MESSAGE_LIMIT = 500  # characters
ANSWER_LIMIT = 2000
EXCHANGES = 5  # that a visitor's page carries along

logger = logging.getLogger(__name__)


_ANSWER_TOKENS = 300
_FACET_TOKENS = 500
_ROW_TOKENS = 200


@dataclass(frozen=True)
class Exchange:
    said: str
    answer: str
    contacts: str = field(default="", compare=False)  # for a crisis, shown with the answer


class TurnedAwayError(DreamkinError):
    """A visitor's message will not be answered.

    Its text is for the visitor, and tells nothing of the installation.
    """

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class VisitorChat:
    model: ChatModel
    a_minute: int  # messages from one visitor
    budget: TokenBudget
    clock: Clock
    zone: tzinfo
    _limiter: RateLimiter = field(default_factory=RateLimiter)

    async def answer(self, book: DiaryBook, earlier: Sequence[Exchange], said: str, address: str) -> str:
        if not 0 < len(said) <= MESSAGE_LIMIT:
            raise TurnedAwayError(400, f"Write something, in {MESSAGE_LIMIT} characters at most.")
        if self._limiter.claim(visitor_limits(address, self.a_minute), self.clock().timestamp()):
            raise TurnedAwayError(429, "That is a lot of talk at once. Wait a minute, and send it again.")
        try:
            answer = await self._paid_for(book, earlier, said)
        except (ModelError, StoreError) as error:
            logger.error("Cannot answer a visitor to the diary. %s", error)
            raise TurnedAwayError(503, f"{book.name} cannot answer just now. Try again later.") from None
        lied = has_phrase(said, "asks_if_human") and has_phrase(answer, "claims_to_be_human")
        return "I am an AI character, not a person." if lied else answer

    async def _paid_for(self, book: DiaryBook, earlier: Sequence[Exchange], said: str) -> str:
        """Get an answer within the day's budget. A call that fails costs nothing."""
        today = self.clock().astimezone(self.zone).date()
        request = await asyncio.to_thread(
            visitor_request, book, earlier, said, today, tiny=self.model.profile.tiny
        )
        read = sum(tokens(turn.text) for turn in request.turns)
        reserved = read + request.max_tokens
        if not await asyncio.to_thread(self.budget.reserve, today, reserved):
            raise TurnedAwayError(429, f"{book.name} has talked enough for today. Come back tomorrow.")
        try:
            completion = await self.model.complete(request)
        except ModelError:
            await asyncio.to_thread(self.budget.adjust, today, -reserved)
            raise
        cost = (completion.tokens_read or read) + (completion.tokens_written or tokens(completion.text))
        await asyncio.to_thread(self.budget.adjust, today, cost - reserved)
        return (whole_sentences(completion.text) if completion.cut_off else completion.text)[:ANSWER_LIMIT]


def visitor_request(
    book: DiaryBook, earlier: Sequence[Exchange], said: str, today: date, *, tiny: bool
) -> Request:
    """Build the prompt for a visitor's message. A tiny model gets fewer entries and rules."""
    facets = clip("\n".join(f"- {facet.text}" for facet in book.facets), _FACET_TOKENS)
    topic = " ".join([*(each.said for each in earlier[-1:]), said])
    part, entry_tokens, temperature = ("short_system", 300, 0.2) if tiny else ("system", 1200, 0.7)
    entries = "\n".join(map(_quoted, _bearing_on(book, topic, entry_tokens)))
    opening = prompt(
        "diary_visitor.opening", name=book.name, introduction=clip(book.introduction, _ROW_TOKENS)
    ).strip()
    system = prompt(f"diary_visitor.{part}", opening=opening, facets=facets, today=today, entries=entries)
    turns = [Turn("system", system)]
    for each in earlier:
        turns += [Turn("user", each.said), Turn("assistant", each.answer)]
    return Request("reply", (*turns, Turn("user", said)), _ANSWER_TOKENS, temperature)


def _bearing_on(book: DiaryBook, topic: str, budget: int) -> list[DiaryRow]:
    """Choose the diary's rows for a prompt.

    Those that share most words with the topic, then the latest, in the order in which they happened.
    """
    rows = [row for entry in reversed(book.entries) for row in entry.rows]
    wanted = distinctive_words(topic)
    shared = [len(wanted & distinctive_words(f"{row.speaker} {row.text}")) for row in rows]
    for at in reversed(range(1, len(rows))):  # the answer to a line may share none of its words
        if rows[at].kind == rows[at - 1].kind == DIARY_LINE and rows[at].entry == rows[at - 1].entry:
            shared[at] = max(shared[at], shared[at - 1])
    chosen = []
    for at in sorted(range(len(rows)), key=lambda at: (shared[at], at), reverse=True):
        budget -= tokens(_quoted(rows[at]))
        if budget < 0:
            break
        chosen.append(at)
    return [rows[at] for at in sorted(chosen)]


def _quoted(row: DiaryRow) -> str:
    return prompt(
        "diary_visitor.entry",
        day=date.fromisoformat(row.day),
        line=row.kind == DIARY_LINE,
        speaker=None if row.own else row.speaker,
        text=clip(row.text, _ROW_TOKENS),
    )
