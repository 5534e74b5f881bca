"""How a mind has grown: its dials, its changes with their evidence, and what is nearing a gate."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.persona_listing import progress
from dreamkin_bot.commands.steering import steer
from dreamkin_bot.studio.drawing import dial_plot
from dreamkin_bot.studio.session import Here
from dreamkin_bot.web.pages import Id, PageNumber, leaf
from dreamkin_memory.access import open_gate
from dreamkin_memory.people import get_person
from dreamkin_personality.dials import Dial
from dreamkin_personality.growth.history import evidence_for, read_bonds, read_gates, read_persona
from dreamkin_personality.growth.ledger import is_frozen
from dreamkin_personality.growth.manner import follow_dials
from dreamkin_personality.growth.persona import Standing
from dreamkin_personality.growth.steps import Change, only
from dreamkin_personality.growth.traits import fits

router = APIRouter(prefix="/minds/{mind}/growth")
_PAGE = 15
_MOVES = 8  # listed for each dial
_LEANINGS = 12


@router.get("")
def growth(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    settings = studio.installation.settings.growth
    with studio.looking(mind, "the growth") as sight:
        db, authored = sight.db, studio.installation.roster.get(sight.mind.name)
        persona, gates = (
            read_persona(db, sight.mind, authored, settings),
            read_gates(db, sight.mind, settings),
        )
        settled = (None, Standing.HELD, Standing.OUTGROWN)
        steps = [step for step in persona.steps if persona.standings.get(step.id) in settled]
        readings = list(follow_dials(authored.dials, steps, settings))
        moves = {dial: [each for each in readings if each.dial is dial] for dial in Dial}
        times = [studio.now, *(step.at for step in persona.steps)]
        span, models = (min(times), max(times)), [step.at for step in persona.new_models]
        turning = [step for step in persona.changes if persona.standings[step.id] is Standing.PROBATION]
        changes = leaf(
            [step for step in only(Change, persona.steps)[::-1] if step not in turning], page, _PAGE
        )
        leanings = [e for e in gates.leanings() if e.scenes > 0 and fits(persona.character, e.edit)][
            :_LEANINGS
        ]
        latest = {dial: its_moves[: -_MOVES - 1 : -1] for dial, its_moves in moves.items()}
        cited = [
            *(e.step.id for its in latest.values() for e in its),
            *(s.id for e in leanings for s in e.counted),
        ]
        sources = open_gate(db, sight.mind).sources(db, cited)
        bonds = read_bonds(db, sight.mind, settings)
        return studio.show(
            "growth",
            sight=sight,
            persona=persona,
            frozen=is_frozen(db, sight.mind),
            span=span,
            plots={
                dial: dial_plot(authored.dials[dial], its_moves, settings.dial_band, span, models)
                for dial, its_moves in moves.items()
                if its_moves
            },
            moves=latest,
            turning=turning,
            since={step.id: gates.since(step) for step in gates.on_probation()},
            leaf=changes,
            evidence={
                step.id: evidence_for(db, sight.mind, step.body) for step in (*turning, *changes.items)
            },
            leanings=leanings,
            progress=progress,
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
    with studio.changing(mind, f"used {action}{f' {change}' if change else ''} on the persona") as sight:
        db, authored = sight.db, installation.roster.get(sight.mind.name)
        persona = read_persona(db, sight.mind, authored, installation.settings.growth)
        outcome = steer(db, sight.mind, persona, action, str(change), studio.find_author(db), studio.now)
    return studio.done(f"{sight.path}/growth", outcome)
