"""`/persona`: who a character has become here and why, with the means to undo a change or stop them all."""

from dataclasses import replace
from datetime import datetime

from dreamkin_bot.chat.name_forms import match_name
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError, suggest_cast
from dreamkin_bot.commands.persona_listing import explain, overview
from dreamkin_bot.locales.catalogue import N_, _, one_of
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory import Connection, Mind, PersonId, StaleSourceError, freeze_growth, is_frozen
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
    """Answer `/persona` for one mind.

    Its buttons run `command` again with the call's arguments, and these two replaced.
    """
    action = action.strip().lower() or "show"
    if action not in ACTIONS:
        raise RefusalError(
            _(
                "/{command} can {choices} or {actions}. Choose one.",
                command=command,
                choices=", ".join(ACTIONS[:-1]),
                actions=ACTIONS[-1],
            )
        )
    if action not in ("show", "why") and not may_steer:
        raise RefusalError(_("Only an admin of this place can {action} that. Ask one.", action=action))

    def button(label: str, action: str, change: int | str = "") -> Button:
        arguments = {**call.arguments, "character": mind.name, "action": action, "change": str(change)}
        return Button(label, command, arguments)

    settings = call.settings.growth
    with call.store.reading() as db:
        persona = read_persona(db, mind, call.roster.get(mind.name), settings)
        gates, frozen = read_gates(db, mind, settings), is_frozen(db, mind)
        if action == "show":
            bond = bond_with(db, call.person.id, read_meetings(db, mind), settings)
            buttons = [
                button(_("Why {number}?", number=step.id), "why", step.id)
                for step in persona.changes[::-1][:_CHANGE_BUTTONS]
            ]
            if may_steer:
                buttons.append(button(_("Thaw"), "thaw") if frozen else button(_("Freeze"), "freeze"))
            return Answer(overview(persona, gates, bond, call.zone, frozen=frozen), buttons)
        if action == "why":
            step = chosen_change(persona, change)
            standing, lines = persona.standings[step.id], evidence_for(db, mind, step.body)
            offered = [
                (_("Undo"), "undo", standing.in_force),
                (_("Keep"), "keep", standing is not Standing.HELD),
            ]
            buttons = [
                button(label, act, step.id) for label, act, possible in offered if possible and may_steer
            ]
            return Answer(explain(persona, gates, step, lines, call.zone), buttons)
    with call.store.writing() as db:
        return steer(db, mind, persona, action, change, call.person.id, call.clock())


def with_name_apart(call: Call) -> Call:
    """Where commands are typed, a name that follows no number arrives as the number of a change."""
    change = call.arguments.get("change", "")
    if not change or change.strip().lstrip("#").isdecimal():
        return call
    name = f"{change} {call.arguments.get('character', '')}".strip()
    return replace(call, arguments={**call.arguments, "change": "", "character": name})


def _persona(call: Call) -> str | Answer:
    call = with_name_apart(call)
    action, change, name = (call.arguments.get(option, "") for option in ("action", "change", "character"))
    meant = match_name(name or action, [mind.name for mind in call.cast], call.aliases)
    minds = [mind for mind in call.cast if mind.name == meant and (name or action not in ACTIONS)]
    if minds and not name:  # a program may give the name as the action
        action = ""
    if name and not minds:
        raise RefusalError(
            _("Nobody of that name is here. Choose {names}.", names=one_of(m.name for m in call.cast))
        )
    if len(minds or call.cast) != 1:
        choices = [
            Button(mind.name, "persona", {**call.arguments, "character": mind.name}) for mind in call.cast
        ]
        return Answer(_("Whose persona?") if choices else _("There is no character here yet."), choices)
    return persona_answer(call, (minds or call.cast)[0], action, change, may_steer=call.admin)


PERSONA = Command(
    Signature(
        "persona",
        N_("See who a character has become and why; undo a change, or freeze"),
        (
            Option("action", N_("What to do"), choices=ACTIONS),
            Option("change", N_("The number of a change")),
            Option("character", N_("Whose, if several are here"), suggested=True),
        ),
    ),
    _persona,
    suggest_cast,
)


def steer(
    db: Connection, mind: Mind, persona: Persona, action: str, change: str, by: PersonId | None, now: datetime
) -> str:
    """Change the course of a mind's growth. `action` is freeze, thaw, keep or undo. Return what was done."""
    if action == "freeze":
        freeze_growth(db, mind)
        return _(
            "{character} will stay as they are here, and still remember. To end that, thaw.",
            character=mind.name,
        )
    if action == "thaw":
        freeze_growth(db, mind, frozen=False)
        return _("{character} can grow here again, from the next scene on.", character=mind.name)
    step = chosen_change(persona, change)
    if action == "keep" and persona.standings[step.id] in (Standing.UNFIT, Standing.OUTGROWN):
        raise RefusalError(
            _(
                "Change {number} has been {state}, so it cannot be kept.",
                number=step.id,
                state=_(persona.standings[step.id]),
            )
        )
    verdict = Verdict(step.id, Ruling.UNDONE if action == "undo" else Ruling.CONFIRMED, by)
    try:
        add_step(db, mind, verdict, [step], now)
    except StaleSourceError:
        raise RefusalError(_("That change has just been withdrawn with its evidence.")) from None
    if action == "keep":
        return _("Kept change {number}: “{after}”", number=step.id, after=step.body.edit.after)
    return _(
        "Undid change {number}, and any later wording built on it. To have it back, keep {number}.",
        number=step.id,
    )


def chosen_change(persona: Persona, number: str) -> Step[Change]:
    """Find a change by its number. With no number, the latest that is in force."""
    wanted = number.strip().lstrip("#")
    found = (
        [step for step in only(Change, persona.steps) if str(step.id) == wanted]
        if wanted
        else persona.changes
    )
    if not found:
        raise RefusalError(
            _(
                "{character} has no such change here. /persona lists them by number.",
                character=persona.character.name,
            )
        )
    return found[-1]
