"""`/admin persona` and `/admin dream`: see how a place's characters have grown, and have them dream now."""

import asyncio

from dreamkin_bot.commands.admin.audit import audit_admin
from dreamkin_bot.commands.admin.scope import CHARACTER, PLACE, inspected_place, minds_in, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.personality import ACTIONS, persona_answer
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_bot.runtime.dream_runner import dreamer_of, grow
from dreamkin_memory.base.errors import ModelError

_BUTTONS = 20


async def _persona(call: Call) -> str | Answer:
    store, place = call.installation.store, await inspected_place(call)
    mind, *others = await store.read(minds_in, call, place)
    if others:
        choices = [
            Button(each.name, "admin persona", {**call.arguments, "character": each.name})
            for each in (mind, *others)
        ]
        return Answer(f"Whose persona in {place.name}?", choices[:_BUTTONS])
    action, change = call.arguments.get("action", "show").lower(), call.arguments.get("change", "")
    answer = await asyncio.to_thread(
        persona_answer, call, mind, action, change, may_steer=True, command="admin persona"
    )
    number = f" {change}" if change.isdecimal() else ""
    await store.write(audit_admin, call, place, f"used {action}{number} on {mind.name}'s persona")
    return answer


async def _dream(call: Call) -> str:
    """Only the operator is told causes, which may name the model's address, and how the minds grew."""
    place = await inspected_place(call)
    await call.installation.store.write(audit_admin, call, place, "asked for a dream")
    try:
        result = await dreamer_of(call.installation).dream(asked=True, circle=place.circle.id)
        growth = await grow(call.installation, asked=call.operator, circle=place.circle.id)
    except ModelError as error:
        cause = str(error) if call.operator else "The bot's operator can see why with /admin dream."
        raise RefusalError(f"The dream was cut short, and the rest of it will wait. {cause}") from None
    tally = f"{count(result.kept, 'memory', 'memories')} kept, {result.dropped} dropped"
    lines = [
        f"Dreamt {count(result.scenes, 'scene')}: {tally}." if result.scenes else "Nothing new was dreamt."
    ]
    if result.faults:
        lines.append(f"{count(len(result.faults), 'scene')} will be tried again later.")
    if result.held_back:
        lines.append("A long imported history is waiting. `dreamkin dream` says what it would cost.")
    return "\n".join([*lines, *([*result.faults[:1], *result.lapses[:1], *growth] if call.operator else [])])


GROWTH_COMMANDS = (
    Command(
        Signature(
            "admin persona",
            "See, undo or freeze a character's growth in a place",
            (
                Option("action", "What to do", ACTIONS),
                Option("change", "The number of a change"),
                CHARACTER,
                PLACE,
            ),
            Scope.ADMIN,
        ),
        _persona,
        suggest_scope,
    ),
    Command(
        Signature("admin dream", "End a place's scene and dream now", (PLACE,), Scope.ADMIN),
        _dream,
        suggest_scope,
    ),
)
