"""How much of a prompt each section may take, and the part of a conversation that fits in it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from sqlalchemy import Connection, bindparam, exists

from dreamkin_bot.config.settings import Settings
from dreamkin_memory.base.text import tokens
from dreamkin_memory.gate import NEWEST_FIRST, Gate
from dreamkin_memory.log.places import Place, find_place, history_address
from dreamkin_memory.log.records import Message, Summary
from dreamkin_memory.store.tables.conversations import messages, summaries
from dreamkin_memory.store.tables.operations import unanswered

LINE_TOKENS = 400  # a longer message is clipped once it has been answered
_LEAD_IN = 6
_SINCE_NEW = summaries.c.through_id > bindparam("after")
_HERE = (messages.c.place_id == bindparam("place")) & (messages.c.circle_id == bindparam("circle"))
_AFTER = messages.c.id > bindparam("after")
_UNOWED = ~exists().where(
    unanswered.c.message_id == messages.c.id, unanswered.c.character_id == bindparam("character")
)
_LATEST_FIRST = (messages.c.said_at.desc(), messages.c.id.desc())


@dataclass(frozen=True)
class Budget:
    """In tokens, except for the two counts."""

    character: int
    summary: int
    recent_count: int
    recent: int
    recalled_count: int
    recalled: int
    latest: int  # the messages that are being answered
    answer: int


@dataclass(frozen=True)
class Window:
    summary: Summary | None
    lines: list[Message]


def read_window(db: Connection, gate: Gate, place: Place, budget: Budget, *, owed: bool = True) -> Window:
    """More lines than the budget allows are read, so that those which overflow can be summarised.

    Without `owed`, the messages that the mind has yet to answer are left out.
    """
    summary = gate.summary(db, place.id, _SINCE_NEW, after=place.fresh_after)
    newest = gate.messages(
        db,
        _HERE,
        _AFTER,
        *(() if owed else (_UNOWED,)),
        order=NEWEST_FIRST,
        limit=3 * budget.recent_count,
        place=place.id,
        circle=place.circle.id,
        character=gate.mind.character,
        after=summary.through if summary else place.fresh_after,
    )
    return Window(summary, newest[::-1])


def lead_in(db: Connection, gate: Gate, place: Place) -> list[Message]:
    """The last lines of a place's imported history, so that a new conversation can carry on from them."""
    history = find_place(db, history_address(place))
    if history is None or place.fresh_after:
        return []
    return gate.messages(
        db, _HERE, order=_LATEST_FIRST, limit=_LEAD_IN, place=history.id, circle=place.circle.id
    )[::-1]


def size_of(text: str) -> int:
    """How much of a window a line takes."""
    return min(tokens(text), LINE_TOKENS) + 4


def room_after(lines: Sequence[Message], budget: Budget) -> int:
    """The size of the longest further line that a window could hold."""
    return (
        budget.recent - sum(size_of(line.text) for line in lines) if len(lines) < budget.recent_count else 0
    )


def last_that_fit(lines: Sequence[Message], count: int, budget: int) -> list[Message]:
    kept: list[Message] = []
    for line in reversed(lines):
        budget -= size_of(line.text)
        if len(kept) == count or budget < 0:
            break
        kept.append(line)
    return kept[::-1]


def scrolled_out(lines: Sequence[Message], budget: Budget) -> list[Message]:
    """Nothing until the window is full, and then two thirds of it.

    Trimming in blocks keeps the start of the prompt the same from turn to turn, which providers cache.
    """
    if len(last_that_fit(lines, budget.recent_count, budget.recent)) == len(lines):
        return []
    staying = last_that_fit(lines, max(budget.recent_count // 3, 2), budget.recent // 3)
    return list(lines[: len(lines) - max(len(staying), 1)])


# Two cores read some 30 tokens a second and write 11, so every hundred tokens is a wait that one feels.
_SMALL = Budget(
    character=120,
    summary=80,
    recent_count=10,
    recent=350,
    recalled_count=3,
    recalled=150,
    latest=400,
    answer=90,
)


def budget_for(settings: Settings, *, small: bool) -> Budget:
    budget = Budget(
        character=1500,
        summary=250,
        recent_count=settings.reply.window,
        recent=settings.reply.window_tokens,
        recalled_count=settings.recall.items,
        recalled=settings.recall.tokens,
        latest=2000,
        answer=settings.reply.max_tokens,
    )
    return Budget(*map(min, astuple(budget), astuple(_SMALL))) if small else budget
