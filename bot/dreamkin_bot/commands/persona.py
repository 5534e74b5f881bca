"""`/persona`: who a character has become here and why, with the means to undo a change or stop them all."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.persona_listing import explain, overview
from dreamkin_bot.commands.steering import chosen_change, steer
from dreamkin_bot.platforms import Option, Signature
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import name_key
from dreamkin_personality.growth import ledger
from dreamkin_personality.growth.history import (
    bond_with,
    evidence_for,
    read_gates,
    read_meetings,
    read_persona,
)
from dreamkin_personality.growth.persona import Standing

ACTIONS = ("show", "why", "undo", "keep", "freeze", "thaw")
_BUTTONS = 5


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
        gates, frozen = read_gates(db, mind, settings), ledger.is_frozen(db, mind)
        if action == "show":
            bond = bond_with(db, call.person.id, read_meetings(db, mind), settings)
            buttons = [button(f"Why {step.id}?", "why", step.id) for step in persona.changes[::-1][:_BUTTONS]]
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
