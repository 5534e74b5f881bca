"""Records every model call, and holds each day's calls within the caps."""

import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, time, tzinfo

from sqlalchemy import ColumnElement, Connection, func, select

from dreamkin_bot.config.settings import ModelSettings, SpendingSettings
from dreamkin_memory.base.errors import CapReachedError, ModelError
from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import Clock, Completion, Request
from dreamkin_memory.log.circles import get_circle
from dreamkin_memory.store.rows import add_row, change_rows
from dreamkin_memory.store.tables.operations import calls
from dreamkin_memory.store.transactions import Store
from dreamkin_memory.work.spending import _TOKENS, CallOutcome, TokenTally


@dataclass(frozen=True)
class Spent:
    purpose: str
    calls: int
    tokens: int
    money: float | None


@dataclass
class Meter:
    store: Store
    settings: SpendingSettings
    clock: Clock
    zone: tzinfo
    _tally: TokenTally | None = field(default=None, init=False)
    _tallying: threading.Lock = field(default_factory=threading.Lock, init=False)

    async def run(
        self, request: Request, model: ModelSettings, call: Callable[[Request], Awaitable[Completion]]
    ) -> Completion:
        """The cost is reserved beforehand, so that calls at the same moment cannot pass a cap together."""
        write = self.store.write if any(vars(self.settings).values()) else self.store.write_aside
        shared = self.settings.daily_tokens or self.settings.daily_tokens_per_server
        tally = await self.store.read(self._keep_tally) if shared else None
        row = await write(self._reserve, request, model.name, tally)
        try:
            completion = await call(request)
        except ModelError:
            await self.store.write_aside(_settle, row, CallOutcome.FAILED, 0, 0, None)
            raise
        read = completion.tokens_read or _estimate(request)
        written = completion.tokens_written or tokens(completion.text)
        priced = model.input_price is not None or model.output_price is not None
        money = (
            (read * (model.input_price or 0) + written * (model.output_price or 0)) / 1e6 if priced else None
        )
        await self.store.write_aside(_settle, row, CallOutcome.ANSWERED, read, written, money)
        return completion

    async def note_unusable(self, request: Request, model: ModelSettings) -> None:
        """Record that the answers to a request, though paid for, came to nothing."""
        row = {
            "at": self.clock(),
            "purpose": request.purpose,
            "model": model.name,
            "outcome": CallOutcome.FAILED,
        }
        await self.store.write(lambda db: add_row(db, calls, tokens_read=0, tokens_written=0, **row))

    def today(self) -> ColumnElement[bool]:
        return calls.c.at >= self._midnight()

    def _midnight(self) -> datetime:
        return datetime.combine(self.clock().astimezone(self.zone).date(), time(), self.zone)

    def _keep_tally(self, db: Connection) -> TokenTally:
        """Apart from the write: the first count may be long, and none that is kept may be rolled back."""
        with self._tallying:
            midnight = self._midnight()
            self._tally = (self._tally or TokenTally(midnight)).caught_up(db, midnight)
            return self._tally

    def _reserve(self, db: Connection, request: Request, model: str, tally: TokenTally | None) -> int:
        circle = get_circle(db, request.circle) if request.circle else None
        person = request.person or (circle.person if circle else None)
        server = circle.server if circle and not circle.person else None
        read, used = _estimate(request), {}
        if tally:
            tally = tally.caught_up(db, self._midnight())
            used["daily_tokens"] = tally.in_all()
            if server:
                used["daily_tokens_per_server"] = tally.of(server)
        if person and self.settings.daily_tokens_per_person:
            theirs = spent(db, self.today(), calls.c.person_id == person)
            used["daily_tokens_per_person"] = sum(each.tokens for each in theirs)
        for name, so_far in used.items():
            if (cap := getattr(self.settings, name)) and so_far + read + request.max_tokens > cap:
                raise CapReachedError(
                    f"Today's tokens are used up. Wait until midnight, or raise spending.{name}."
                )
        return add_row(
            db,
            calls,
            at=self.clock(),
            purpose=request.purpose,
            model=model,
            person_id=person,
            server_id=server,
            tokens_read=read,
            tokens_written=request.max_tokens,
            outcome=CallOutcome.UNDER_WAY,
        )


def spent(db: Connection, *conditions: ColumnElement[bool]) -> list[Spent]:
    """By purpose, the dearest first."""
    query = (
        select(calls.c.purpose, func.count(), func.sum(_TOKENS), func.sum(calls.c.money))
        .where(calls.c.outcome != CallOutcome.FAILED, *conditions)
        .group_by(calls.c.purpose)
        .order_by(func.sum(_TOKENS).desc())
    )
    return [Spent(*row) for row in db.execute(query)]


def _estimate(request: Request) -> int:
    return sum(tokens(turn.text) for turn in request.turns) + sum(tool.size for tool in request.tools)


def _settle(
    db: Connection, row: int, outcome: CallOutcome, read: int, written: int, money: float | None
) -> None:
    values = {"outcome": outcome, "tokens_read": read, "tokens_written": written, "money": money}
    change_rows(db, calls, {"id": row}, **values)
