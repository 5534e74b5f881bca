"""Records every model call, and holds each day's calls within the caps.

A call reserves its estimated prompt and its longest answer first, so calls at the same moment cannot pass a
cap together. The provider's count then replaces the estimate, and reasoning can take it a little past.
Embedding is not metered.
"""

import threading
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, time, tzinfo

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.settings import SpendingSettings
from dreamkin_bot.llm.answer_stream import Stream
from dreamkin_memory import (
    CallOutcome,
    CapReachedError,
    Clock,
    Completion,
    Connection,
    ModelError,
    Request,
    Scope,
    Store,
    TokenTally,
    get_circle,
    hold_person,
    record_call,
    settle_call,
    spent_since,
    tokens,
    translatable,
)


@dataclass(frozen=True)
class PaidCall:
    request: Request
    read: int
    written: int
    money: float | None


# A caller who sets this is given every call that it causes, as the studio is to show a reply's exact prompt.
PAID_CALLS = ContextVar[list[PaidCall] | None]("paid_calls", default=None)


@dataclass
class Meter:
    store: Store
    settings: SpendingSettings
    clock: Clock
    zone: tzinfo
    _tally: TokenTally | None = field(default=None, init=False)
    _tallying: threading.Lock = field(default_factory=threading.Lock, init=False)

    async def run(self, request: Request, model: ModelSettings, call: Stream, most: int) -> Stream:
        """Pass on a call's answer if it is within the caps, and record its cost, even if it is stopped early.

        The cost is reserved beforehand, so that calls at the same moment cannot pass a cap together.
        `most` is how many tokens it may write, reasoning included.
        """
        write = self._in_turn.write if any(vars(self.settings).values()) else self.store.write_aside
        shared = self.settings.daily_tokens or self.settings.daily_tokens_per_server
        tally = await self.store.read(self._keep_tally) if shared else None
        row = await write(self._reserve, request, most, model.name, tally)
        completion, shown, failed = None, "", False
        try:
            async with aclosing(call):
                async for piece in call:
                    if isinstance(piece, Completion):
                        completion = piece
                    else:
                        shown += piece
                        yield piece
        except ModelError:
            failed = True
            raise
        finally:
            if failed and not shown:
                await self.store.write_aside(settle_call, row, CallOutcome.FAILED, 0, 0, None)
            else:
                outcome = CallOutcome.FAILED if failed else CallOutcome.ANSWERED
                cost = _cost(request, completion or Completion(shown, model.name), model)
                if (watched := PAID_CALLS.get()) is not None:
                    watched.append(PaidCall(request, *cost[:2], cost[-1]))
                await self.store.write_aside(settle_call, row, outcome, *cost)
        if completion:
            yield completion

    async def note_unusable(self, request: Request, model: ModelSettings) -> None:
        """Record that the answers to a request, though paid for, came to nothing."""
        await self._in_turn.write(record_call, self.clock(), request.purpose, model.name, CallOutcome.FAILED)

    def midnight(self) -> datetime:
        """When the day that the caps count began."""
        return datetime.combine(self.clock().astimezone(self.zone).date(), time(), self.zone)

    @property
    def _in_turn(self) -> Store:
        return self.store.within(Scope.spending())

    def _keep_tally(self, db: Connection) -> TokenTally:
        """Bring the day's tally up to date.

        Apart from the write: the first count may be long, and none that is kept may be rolled back.
        """
        with self._tallying:
            midnight = self.midnight()
            self._tally = (self._tally or TokenTally(midnight)).caught_up(db, midnight)
            return self._tally

    def _reserve(
        self, db: Connection, request: Request, most: int, model: str, tally: TokenTally | None
    ) -> int:
        circle = get_circle(db, request.circle) if request.circle else None
        person = request.person or (circle.person if circle else None)
        if person and not hold_person(db, person):  # just linked, so in a group this one call is nobody's
            person = get_circle(db, circle.id).person if circle else None
        server = circle.server if circle and not circle.person else None
        read, used = request.size, {}
        if tally:
            tally = tally.caught_up(db, self.midnight())
            used["daily_tokens"] = tally.in_all()
            if server:
                used["daily_tokens_per_server"] = tally.of(server)
        if person and self.settings.daily_tokens_per_person:
            theirs = spent_since(db, self.midnight(), person=person)
            used["daily_tokens_per_person"] = sum(each.tokens for each in theirs)
        for name, so_far in used.items():
            if (cap := getattr(self.settings, name)) and so_far + read + most > cap:
                raise CapReachedError(
                    translatable(
                        "Today's tokens are used up. Wait until midnight, or raise spending.{name}.",
                        name=name,
                    )
                )
        return record_call(
            db,
            self.clock(),
            request.purpose,
            model,
            CallOutcome.UNDER_WAY,
            read=read,
            written=most,
            person=person,
            server=server,
        )


def _cost(request: Request, completion: Completion, model: ModelSettings) -> tuple[int, int, float | None]:
    """The tokens read, the tokens written, and their price."""
    read = completion.tokens_read or request.size
    written = completion.tokens_written or tokens(completion.text)
    if model.input_price is None and model.output_price is None:
        return read, written, None
    cached, stored = completion.tokens_from_cache, completion.tokens_into_cache
    full = model.input_price or 0
    price = (
        max(read - cached - stored, 0) * full
        + cached * (full if model.cached_price is None else model.cached_price)
        + stored * (full if model.cache_write_price is None else model.cache_write_price)
        + written * (model.output_price or 0)
    )
    return read, written, price / 1e6
