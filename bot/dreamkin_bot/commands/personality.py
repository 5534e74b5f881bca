"""`/persona`: who a character has become here and why, with the means to undo a change or stop them all."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.persona_listing import explain, overview
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import PersonId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import name_key
from dreamkin_memory.memories.growth_records import freeze_growth, is_frozen
from dreamkin_personality.growth.persona import Persona, Standing
from dreamkin_personality.growth.step_history import (
    add_step,
    bond_with,
    evidence_for,
    read_gates,
    read_meetings,
    read_persona,
)
from dreamkin_personality.growth.steps import Change, Ruling, Step, Verdict, only

ACTIONS = ("show", "why", "undo", "keep", "freeze", "thaw")
_CHANGE_BUTTONS = 5


def persona_answer(
    call: Call, mind: Mind, action: str, change: str, *, may_steer: bool, command: str = "persona"
) -> str | Answer:
    """Its buttons run `command` again with the call's arguments, and these two replaced."""
    action = action.strip().lower() or "show"
    if action not in ACTIONS:
        raise RefusalError(f"/{command} can {', '.join(ACTIONS[:-1])} or {ACTIONS[-1]}. Choose one.")
    if action not in ("show", "why") and not may_steer:
        raise RefusalError(f"Only an admin of this place can {action} that. Ask one.")

    def button(label: str, action: str, change: int | str = "") -> Button:
        arguments = {**call.arguments, "character": mind.name, "action": action, "change": str(change)}
        return Button(label, command, arguments)

    installation, settings = call.installation, call.installation.settings.growth
    with installation.store.reading() as db:
        persona = read_persona(db, mind, installation.roster.get(mind.name), settings)
        gates, frozen = read_gates(db, mind, settings), is_frozen(db, mind)
        if action == "show":
            bond = bond_with(db, call.person.id, read_meetings(db, mind), settings)
            buttons = [
                button(f"Why {step.id}?", "why", step.id) for step in persona.changes[::-1][:_CHANGE_BUTTONS]
            ]
            if may_steer:
                buttons.append(button("Thaw", "thaw") if frozen else button("Freeze", "freeze"))
            return Answer(overview(persona, gates, bond, call.zone, frozen=frozen), buttons)
        if action == "why":
            step = chosen_change(persona, change)
            standing, lines = persona.standings[step.id], evidence_for(db, mind, step.body)
            offered = {"Undo": standing.in_force, "Keep": standing is not Standing.HELD}
            buttons = [
                button(label, label.lower(), step.id) for label in offered if offered[label] and may_steer
            ]
            return Answer(explain(persona, gates, step, lines, call.zone), buttons)
    with installation.store.writing() as db:
        return steer(db, mind, persona, action, change, call.person.id, installation.clock())


def _persona(call: Call) -> str | Answer:
    action, change, name = (call.arguments.get(option, "") for option in ("action", "change", "character"))
    minds = [mind for mind in call.cast if name_key(mind.name) == name_key(name or action)]
    if minds and not name:  # "/persona Otto"
        action = ""
    if name and not minds:
        raise RefusalError(f"Nobody of that name is here. Choose {' or '.join(m.name for m in call.cast)}.")
    if len(minds or call.cast) != 1:
        choices = [
            Button(mind.name, "persona", {**call.arguments, "character": mind.name}) for mind in call.cast
        ]
        return Answer("Whose persona?" if choices else "There is no character here yet.", choices)
    return persona_answer(call, (minds or call.cast)[0], action, change, may_steer=call.admin)


PERSONA = Command(
    Signature(
        "persona",
        "See who a character has become and why; undo a change, or freeze",
        (
            Option("action", "What to do", choices=ACTIONS),
            Option("change", "The number of a change"),
            Option("character", "Whose, if several are here", suggested=True),
        ),
    ),
    _persona,
    suggest=lambda call, option: [mind.name for mind in call.cast],
)


def steer(
    db: Connection, mind: Mind, persona: Persona, action: str, change: str, by: PersonId | None, now: datetime
) -> str:
    """`action` is freeze, thaw, keep or undo. Return what was done."""
    if action == "freeze":
        freeze_growth(db, mind)
        return f"{mind.name} will stay as they are here, and still remember. To end that, thaw."
    if action == "thaw":
        freeze_growth(db, mind, frozen=False)
        return f"{mind.name} can grow here again, from the next scene on."
    step = chosen_change(persona, change)
    if action == "keep" and persona.standings[step.id] in (Standing.UNFIT, Standing.OUTGROWN):
        raise RefusalError(f"Change {step.id} has been {persona.standings[step.id]}, so it cannot be kept.")
    verdict = Verdict(step.id, Ruling.UNDONE if action == "undo" else Ruling.CONFIRMED, by)
    try:
        add_step(db, mind, verdict, [step], now)
    except StaleSourceError:
        raise RefusalError("That change has just been withdrawn with its evidence.") from None
    if action == "keep":
        return f"Kept change {step.id}: “{step.body.edit.after}”"
    return f"Undid change {step.id}, and any later wording built on it. To have it back, keep {step.id}."


def chosen_change(persona: Persona, number: str) -> Step[Change]:
    """With no number, the latest that is in force."""
    wanted = number.strip().lstrip("#")
    found = (
        [step for step in only(Change, persona.steps) if str(step.id) == wanted]
        if wanted
        else persona.changes
    )
    if not found:
        raise RefusalError(
            f"{persona.character.name} has no such change here. /persona lists them by number."
        )
    return found[-1]
