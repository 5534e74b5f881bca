"""`/story state`, `skip` and `recap`: how things stand, and how they came to."""

import re
from collections.abc import Callable

from dreamkin_bot.chat.story_parts import narrator_among
from dreamkin_bot.chat.story_state import MOST_LINES, within_limits
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.stories.playing import (
    STORY_PHRASE_LIMIT,
    STORY_TEXT_LIMIT,
    last_lines,
    log_line,
    player_of,
    require_turn,
    story_in,
    teller,
)
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen
from dreamkin_memory import (
    Connection,
    MemoryKind,
    Message,
    Mind,
    PresentState,
    clip,
    inner_gate,
    is_aside,
    lived_memories,
    read_state,
    save_state,
)

_EPISODES, _LOOKED_THROUGH = 5, 200  # memories
_EARLIER_TURNS = 8
_MOST_SKIPS, _START_TOKENS = 3, 20  # so that the latest skip fits in the state
_PARTS = {
    "where": N_("Where"),
    "when": N_("When"),
    "here": N_("Who is here"),
    "holds": N_("Who holds what"),
    "threads": N_("Open threads"),
}
_LISTS = ("here", "holds", "threads")


async def _state(call: Call) -> Answer:
    part, text = call.arguments.get("part", "").lower(), call.arguments.get("text", "").strip()
    if not part and (
        named := re.fullmatch(rf"({'|'.join(_PARTS)})\s*[:=]\s*(.*)", text, re.IGNORECASE | re.DOTALL)
    ):
        part, text = named[1].lower(), named[2]
    await call.store.read(story_in, call)
    if (part or text) and part not in _PARTS:
        raise RefusalError(_("Name the part to change first: where, when, here, holds or threads."))
    await _catch_up(call)
    if text:
        await call.store.write(_rule, call, part, require_text(text, STORY_TEXT_LIMIT), screen(text))
    state = await call.store.read(_state_of, call)
    buttons = [
        Button(
            _("Change: {part}", part=_(label)),
            "story state",
            {"part": key},
            Ask("text", _(label), _worded(getattr(state, key))),
        )
        for key, label in _PARTS.items()
    ]
    shown = _describe(state) or _("Nothing is known yet of how things stand.")
    if part in _LISTS and not text.startswith(("+", "-")):
        shown += "\n\n" + _(
            "New words replace the whole list. Begin with + to add to it, or give - to empty it."
        )
    return Answer(shown, buttons)


def _rule(db: Connection, call: Call, part: str, text: str, sign: RiskSign) -> None:
    """Set one part of the state, for all who are in the scene. A dash empties it, and a plus adds."""
    story_in(db, call)
    text = text.removeprefix("-").strip()
    line = log_line(db, call, player_of(db, call), f"[{_(_PARTS[part])}: {text or '-'}]", sign)

    def changed(state: PresentState) -> PresentState:
        if part not in _LISTS:
            return state.model_copy(update={part: text})
        kept = getattr(state, part) if text.startswith("+") else []
        return state.model_copy(update={part: [*re.split("[;\n]", text.removeprefix("+")), *kept]})

    _amend(db, call, line, changed)


def _amend(db: Connection, call: Call, line: Message, change: Callable[[PresentState], PresentState]) -> None:
    for mind in call.cast:
        known = read_state(db, mind)
        save_state(db, mind, known.stored, [line], within_limits(change(known.state)))


async def _skip(call: Call) -> str:
    await call.store.read(story_in, call)
    if not (time := call.arguments.get("time", "").strip()):
        raise RefusalError(_("Say how much time passes, such as: /story skip three years"))
    said = _("Time passes: {time}", time=require_text(time, STORY_PHRASE_LIMIT))
    before, sign = (await call.store.read(_state_of, call)).when, screen(time)

    def announce(db: Connection) -> Message:
        require_turn(db, call)
        return log_line(db, call, player_of(db, call), f"[{said}]", sign)

    def carry_on(db: Connection) -> None:
        story_in(db, call)
        if _state_of(db, call).when == before:  # no model has moved it
            later = _after_skip(before, time)
            _amend(db, call, line, lambda state: state.model_copy(update={"when": later}))
        call.ask_again(db, teller(db, call), [line.id])

    line = await call.store.write(announce)
    await call.pipeline.states.catch_up(call.cast, call.place, least=1)
    await call.store.write(carry_on)
    return said


def _after_skip(when: str, time: str) -> str:
    """Word the time after a skip. Skips in a row make one list, which keeps the first and the latest."""
    opening, closing = _("later (time passed: {time})", time="\0").split("\0")
    start, __, passed = when.partition(opening)
    skips = [*filter(None, passed.removesuffix(closing).split(" + ")), time]
    if len(skips) > _MOST_SKIPS:
        skips[1:-1] = ["…"]
    if start and not passed:
        start = f"{clip(start, _START_TOKENS)} → "
    return f"{start}{opening}{' + '.join(skips)}{closing}"


async def _recap(call: Call) -> str:
    await call.store.read(story_in, call)
    await _catch_up(call)
    return "\n\n".join(await call.store.read(recap_of, call)) or _("Nothing has happened in this story yet.")


async def _catch_up(call: Call) -> None:
    if await call.store.read(lambda db: any(read_state(db, mind, MOST_LINES).since for mind in call.cast)):
        await call.store.write(require_turn, call)
        await call.pipeline.states.catch_up(call.cast, call.place, least=1)


def recap_of(db: Connection, call: Call) -> list[str]:
    """Word the story so far, how things stand, and its last turn, with no model call.

    Until it has been dreamt or summarised, the turns before the last stand in for its plot.
    """
    played = [line for line in last_lines(db, call, 20) if not is_aside(line.text)]
    last = max(played, key=lambda line: (line.speaker.character is not None, line.id), default=None)
    earlier = [line for line in played if last and line.id < last.id][:_EARLIER_TURNS]
    turns = "\n".join(f"• {line.speaker.name}: {one_line(line.text, 50)}" for line in earlier[::-1])
    parts = [
        next(filter(None, (_plot(db, call, mind) for mind in _best_informed(call))), turns),
        _describe(_state_of(db, call)),
        f"{last.speaker.name}: {clip(last.text, 200)}" if last else "",
    ]
    return [part for part in parts if part]


def _plot(db: Connection, call: Call, mind: Mind) -> str:
    """Give a mind's summary, which ends where the recent lines begin, and its latest episodes since."""
    gate = inner_gate(mind)
    summary = gate.summary(db, call.place.id)
    episodes = [
        f"• {clip(each.text, 100)}"
        for each in lived_memories(db, gate, _LOOKED_THROUGH)
        if each.kind is MemoryKind.EPISODE and not (summary and each.said_at <= summary.until)
    ][:_EPISODES]
    lines = [_("So far: {text}", text=clip(summary.text, 300))] if summary and summary.text else []
    lines += [_("As {name} remembers it:", name=mind.name), *episodes[::-1]] if episodes else []
    return "\n".join(lines)


def _best_informed(call: Call) -> list[Mind]:
    return sorted(call.cast, key=lambda mind: mind != narrator_among(call.cast))


def _state_of(db: Connection, call: Call) -> PresentState:
    return next(filter(None, (read_state(db, mind).state for mind in _best_informed(call))), PresentState())


def _describe(state: PresentState) -> str:
    return "\n".join(f"{_(_PARTS[key])}: {_worded(value)}" for key, value in state if value)


def _worded(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "; ".join(value)


STATE_COMMANDS = (
    Command(
        Signature(
            "story state",
            N_("See or change how things stand"),
            (
                Option("part", N_("What to change"), choices=tuple(_PARTS)),
                Option("text", N_("What it is now")),
            ),
            public=True,
        ),
        _state,
    ),
    Command(
        Signature("story skip", N_("Let time pass"), (Option("time", N_("How much")),), public=True), _skip
    ),
    Command(Signature("story recap", N_("See the story so far")), _recap),
)
