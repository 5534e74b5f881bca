"""How a mind has grown: its dials, its changes with their evidence, and what is nearing a gate."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.persona_listing import leaning_progress
from dreamkin_bot.commands.personality import steer
from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here
from dreamkin_bot.web.studio.drawing import dial_plot
from dreamkin_memory import get_person, is_frozen, open_gate
from dreamkin_personality.character.dials import Dial
from dreamkin_personality.growth.persona import Standing, follow_dials
from dreamkin_personality.growth.step_history import evidence_for, read_bonds, read_gates, read_persona
from dreamkin_personality.growth.steps import Change, only

router = APIRouter(prefix="/minds/{mind}/growth")
_PAGE = 15
_MOVES = 8  # listed for each dial
_LEANINGS = 12


@router.get("")
def growth(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    settings = studio.installation.settings.growth
    with studio.looking(mind, "the growth") as view:
        db, authored = view.db, studio.installation.roster.get(view.mind.name)
        persona, gates = (
            read_persona(db, view.mind, authored, settings),
            read_gates(db, view.mind, settings),
        )
        settled = (None, Standing.HELD, Standing.OUTGROWN)
        steps = [step for step in persona.steps if persona.standings.get(step.id) in settled]
        readings = list(follow_dials(authored.dials, steps, settings))
        moves = {dial: [each for each in readings if each.dial is dial] for dial in Dial}
        times = [studio.now, *(step.at for step in persona.steps)]
        span, models = (min(times), max(times)), [step.at for step in persona.new_models]
        turning = [step for step in persona.changes if persona.standings[step.id] is Standing.PROBATION]
        changes = result_page(
            [step for step in only(Change, persona.steps)[::-1] if step not in turning], page, _PAGE
        )
        leanings = [e for e in gates.leanings() if e.scenes > 0 and persona.lacks(e.edit)][:_LEANINGS]
        latest = {dial: its_moves[: -_MOVES - 1 : -1] for dial, its_moves in moves.items()}
        cited = [
            *(e.step.id for its in latest.values() for e in its),
            *(s.id for e in leanings for s in e.counted),
        ]
        sources = open_gate(db, view.mind).sources(db, cited)
        bonds = read_bonds(db, view.mind, settings)
        return studio.show(
            "growth",
            view=view,
            persona=persona,
            frozen=is_frozen(db, view.mind),
            span=span,
            plots={
                dial: dial_plot(authored.dials[dial], its_moves, settings.dial_band, span, models)
                for dial, its_moves in moves.items()
                if its_moves
            },
            moves=latest,
            turning=turning,
            since={step.id: gates.since(step) for step in gates.on_probation()},
            result_page=changes,
            evidence={step.id: evidence_for(db, view.mind, step.body) for step in (*turning, *changes.items)},
            leanings=leanings,
            progress=leaning_progress,
            sources=sources,
            behind=lambda leaning: [line for sign in leaning.counted for line in sources[sign.id]],
            bonds=[(get_person(db, person).name, bond) for person, bond in sorted(bonds.items())],
        )


@router.post("")
def rule(
    studio: Here,
    mind: Id,
    action: Annotated[Literal["keep", "undo", "freeze", "thaw"], Form()],
    change: Annotated[int, Form()] = 0,
) -> RedirectResponse:
    installation = studio.installation
    with studio.changing(mind, f"used {action}{f' {change}' if change else ''} on the persona") as view:
        db, authored = view.db, installation.roster.get(view.mind.name)
        persona = read_persona(db, view.mind, authored, installation.settings.growth)
        outcome = steer(db, view.mind, persona, action, str(change), studio.find_author(db), studio.now)
    return studio.done(f"{view.path}/growth", outcome)
