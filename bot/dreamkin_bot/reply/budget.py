"""How much of a prompt each of its sections may take."""

from dataclasses import astuple, dataclass

from dreamkin_bot.settings import Settings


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
