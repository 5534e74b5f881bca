"""Steers a mind's growth, whether by `/persona` or in the studio."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.commands.command import RefusalError
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import PersonId
from dreamkin_memory.minds import Mind
from dreamkin_personality.growth import ledger
from dreamkin_personality.growth.history import add_step
from dreamkin_personality.growth.persona import Persona, Standing
from dreamkin_personality.growth.steps import Change, Ruling, Step, Verdict, only


def steer(
    db: Connection, mind: Mind, persona: Persona, action: str, change: str, by: PersonId | None, now: datetime
) -> str:
    """`action` is freeze, thaw, keep or undo. Return what was done."""
    if action == "freeze":
        ledger.freeze(db, mind)
        return f"{mind.name} will stay as they are here, and still remember. To end that, thaw."
    if action == "thaw":
        ledger.freeze(db, mind, frozen=False)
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
