"""How much of a prompt each section may take, and the part of a conversation that fits in it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from dreamkin_bot.config.settings import Settings
from dreamkin_memory import Message, tokens

LINE_TOKENS = 400  # a longer message is clipped once it has been answered


@dataclass(frozen=True)
class Budget:
    """How much each section of a prompt may take. In tokens, except for the two counts."""

    character: int
    summary: int
    recent_count: int
    recent: int
    recalled_count: int
    recalled: int
    latest: int  # the messages that are being answered
    answer: int

    @property
    def lines_read(self) -> int:
        """How many lines to read.

        More lines are read than can be shown, so that those which overflow can be summarised.
        """
        return 3 * self.recent_count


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
    """Choose the lines to fold into the summary.

    Nothing until the window is full, and then two thirds of it.

    Trimming in blocks keeps the start of the prompt the same from turn to turn, which providers cache.
    """
    if len(last_that_fit(lines, budget.recent_count, budget.recent)) == len(lines):
        return []
    staying = last_that_fit(lines, max(budget.recent_count // 3, 2), budget.recent // 3)
    return list(lines[: len(lines) - max(len(staying), 1)])


# Two cores read some 30 tokens a second and write 11, so every hundred tokens is a wait that one feels.
_TINY = Budget(
    character=120,
    summary=80,
    recent_count=10,
    recent=350,
    recalled_count=3,
    recalled=150,
    latest=400,
    answer=90,
)


def budget_for(settings: Settings, *, tiny: bool) -> Budget:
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
    return Budget(*map(min, astuple(budget), astuple(_TINY))) if tiny else budget
