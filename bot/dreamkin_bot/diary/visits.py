"""Answers a visitor, within the allowance, and keeps nothing of what was said."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from dreamkin_bot.diary.allowance import Pace, Purse
from dreamkin_bot.diary.book import Book
from dreamkin_bot.diary.prompt import Exchange, visitor_request
from dreamkin_bot.safeguards.manners import claims_to_be_human
from dreamkin_memory.errors import DreamkinError, ModelError, StoreError
from dreamkin_memory.protocols import ChatModel, Clock
from dreamkin_memory.quoting import tokens, whole_sentences

MESSAGE_LIMIT = 500  # characters
ANSWER_LIMIT = 2000
EXCHANGES = 5  # that a visitor's page carries along

logger = logging.getLogger(__name__)


class TurnedAwayError(DreamkinError):
    """Its text is for the visitor, and tells nothing of the installation."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class Visits:
    model: ChatModel
    pace: Pace
    purse: Purse
    clock: Clock
    zone: tzinfo

    async def answer(self, book: Book, earlier: Sequence[Exchange], said: str, address: str) -> str:
        if not 0 < len(said) <= MESSAGE_LIMIT:
            raise TurnedAwayError(400, f"Write something, in {MESSAGE_LIMIT} characters at most.")
        if not self.pace.admits(address, self.clock()):
            raise TurnedAwayError(429, "That is a lot of talk at once. Wait a minute, and send it again.")
        try:
            answer = await self._paid_for(book, earlier, said)
        except (ModelError, StoreError) as error:
            logger.error("Cannot answer a visitor to the diary. %s", error)
            raise TurnedAwayError(503, f"{book.name} cannot answer just now. Try again later.") from None
        return "I am an AI character, not a person." if claims_to_be_human(answer, said) else answer

    async def _paid_for(self, book: Book, earlier: Sequence[Exchange], said: str) -> str:
        """A call that fails stays paid for, or a visitor who could make calls fail would have no cap."""
        today = self.clock().astimezone(self.zone).date()
        request = await asyncio.to_thread(
            visitor_request, book, earlier, said, today, small_model=self.model.small
        )
        read = sum(tokens(turn.text) for turn in request.turns)
        reserved = read + request.max_tokens
        if not await asyncio.to_thread(self.purse.reserve, today, reserved):
            raise TurnedAwayError(429, f"{book.name} has talked enough for today. Come back tomorrow.")
        completion = await self.model.complete(request)
        cost = (completion.tokens_read or read) + (completion.tokens_written or tokens(completion.text))
        await asyncio.to_thread(self.purse.adjust, today, cost - reserved)
        return (whole_sentences(completion.text) if completion.cut_off else completion.text)[:ANSWER_LIMIT]
