"""How much of a prompt each section may take, for each model, and the part of a conversation that fits."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

from dreamkin_bot.config.settings import Settings
from dreamkin_memory import REAL_LIFE, Message, Profile, StoryId, tokens

LINE_TOKENS = 1300  # a longer message is clipped once it has been answered


@dataclass(frozen=True)
class Budget:
    """How much each section of a prompt may take. Plain numbers are tokens."""

    prompt: int
    character: int
    core: int
    lore: int
    summary: int
    recent_count: int
    recent: int
    recalled_count: int
    recalled: int
    latest: int  # the messages that are being answered
    answer: int
    directions: int  # each of a card's own prompts
    item: int = 150  # one recalled line or memory
    portrait: int = 200
    client_prompt: int = 1500
    players: int = 1200
    loose_end_count: int = 3  # goals, and lessons
    habit_count: int = 1000  # that are weighed
    passage_count: int = 2
    callback_count: int = 1
    felt_count: int = 10  # lines that set the mood
    tool_count: int = 100  # that are offered
    quoted_count: int = 6  # recalled memories that come with the lines that told them
    past_count: int = 1  # earlier beliefs, beside the memory that replaced them
    musing_count: int = 1  # things that the character only wondered in a dream
    tic_count: int = 100  # phrases that it is asked to rest; with 0 they are taken out of its own lines
    warmest: float = 2  # temperature
    warmest_for_facts: float = 2  # when it is asked to remember
    takes_spare_room: bool = True  # for more lore and recall
    whole_character: bool = True  # and not a sketch
    lore_where_asked: bool = True  # by each entry, and not all among the notes
    lines_by_day: bool = True  # recalled lines stand in order under their days, and not as one note each
    all_recalled: bool = True  # even what is in the prompt already, was just said, or needs a warning

    @property
    def lines_read(self) -> int:
        """More lines than can be shown, so that those which overflow can be summarised."""
        return 2 * self.recent_count + 30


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
    """Choose the lines to fold into the summary: none until the window is full, then two thirds of it.

    Trimming in blocks keeps the start of the prompt the same from turn to turn, which providers cache.
    """
    if len(last_that_fit(lines, budget.recent_count, budget.recent)) == len(lines):
        return []
    staying = last_that_fit(lines, max(budget.recent_count // 3, 2), budget.recent // 3)
    return list(lines[: len(lines) - max(len(staying), 1)])


# Two cores read some 30 tokens a second and write 11, so every hundred tokens is a wait that one feels.
_TINY = Budget(
    prompt=3400,
    character=120,
    core=0,
    lore=100,
    summary=80,
    recent_count=10,
    recent=350,
    recalled_count=3,
    recalled=150,
    latest=400,
    answer=90,
    directions=60,
    portrait=50,
    client_prompt=100,
    players=60,
    loose_end_count=1,
    habit_count=0,
    passage_count=1,
    callback_count=0,
    felt_count=0,
    tool_count=0,  # their descriptions alone would double its prompt
    quoted_count=0,
    past_count=0,  # it takes the old belief for the present one
    musing_count=0,  # it would state one as a fact
    tic_count=0,  # asking it to rest a phrase only reminds it
    warmest=0.3,  # it wanders from what is in its prompt
    warmest_for_facts=0,
    takes_spare_room=False,
    whole_character=False,
    lore_where_asked=False,
    lines_by_day=False,
    all_recalled=False,  # it cannot keep anything to itself, and takes what it reads twice for two things
)


_WHOLE, _WHOLE_IN_PROCESS = 12_000, 3400
_RULES_AND_TOOLS = 1000
_POST, _RECALLED_POST = 1300, 450
_MISCOUNT = 0.9  # our count of tokens is only an estimate


def budget_for(settings: Settings, profile: Profile, story: StoryId = REAL_LIFE) -> Budget:
    """Share out a prompt. A limit that the operator has set holds, and the others follow the model's context.

    The shares add up to more than the whole, since few prompts fill every section.
    """
    reply, recall = settings.reply, settings.recall
    at_length = story and "max_tokens" not in reply.model_fields_set
    answer = min(_POST if at_length else reply.max_tokens, profile.max_output, profile.context // 4)
    wished = reply.prompt_tokens or (_WHOLE_IN_PROCESS if profile.in_process else _WHOLE)
    whole = min(wished, int((profile.context - answer) * _MISCOUNT))

    def share(setting: int | None, part: float) -> int:
        return int(whole * part) if setting is None else setting

    budget = Budget(
        prompt=whole,
        character=share(None, 0.45),
        core=share(recall.core_tokens, 0.1),
        lore=share(reply.lore_tokens, 0.2),
        summary=max(share(None, 0.04), min(250, whole // 8)),
        recent_count=reply.window or max(whole // 150, 30),
        recent=share(reply.window_tokens, 0.4),
        recalled_count=share(recall.items, 0.005),
        recalled=share(recall.tokens, 1 / 6),
        latest=share(None, 0.5),
        answer=answer,
        directions=share(None, 0.11),
    )
    if story:  # its lines are long, and its summary carries a plot
        budget = replace(budget, summary=max(budget.summary, share(None, 0.07)), item=_RECALLED_POST)
    return Budget(*map(min, astuple(budget), astuple(_TINY))) if profile.tiny else budget


def fit_rest(settings: Settings, budget: Budget, used: int, *, whole: bool) -> Budget:
    """Fit the budgets of lore and recall to what is left of a prompt, unless the operator has set them.

    Lore may take all that recall does not need. Recall takes twice its share for the `whole` of something.
    """
    left = budget.prompt - used - budget.summary - _RULES_AND_TOOLS
    if settings.reply.lore_tokens is None:
        budget = replace(budget, lore=max(left - budget.recalled, budget.lore // 2))
    if settings.recall.tokens is None:
        budget = replace(budget, recalled=max(min(budget.recalled * (1 + whole), left), budget.recalled // 2))
    if settings.recall.items is None and whole:
        budget = replace(budget, recalled_count=3 * budget.recalled_count)
    return budget
