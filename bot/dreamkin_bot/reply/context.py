"""Gathers, through the gate, what one character may draw on for one reply."""

from collections.abc import Sequence

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.budget import Budget
from dreamkin_bot.reply.prompt import Context, first_that_fit
from dreamkin_bot.reply.window import last_that_fit, lead_in, read_window
from dreamkin_memory.access import open_gate
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import ItemId
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import get_person, zone_of
from dreamkin_memory.places import Place
from dreamkin_memory.recall import FLOOR, recall
from dreamkin_memory.store.tables import messages


def gather(
    installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId], budget: Budget
) -> Context:
    """This blocks."""
    with installation.store.reading() as db:
        gate = open_gate(db, mind)
        latest = gate.messages(db, messages.c.id.in_(waiting[-budget.recent_count :]))
        window = read_window(db, gate, place, budget)
        earlier = [] if window.summary else lead_in(db, gate, place)
        person = get_person(db, place.circle.person).name if place.circle.person else None
        zone = zone_of(db, place.circle.id, installation.zone)
    if not latest:
        raise StaleSourceError
    answered = {line.id for line in latest}
    before = [line for line in (*earlier, *window.lines) if line.id not in answered]
    recent = last_that_fit(before, budget.recent_count, budget.recent)
    found = recall(
        installation.index,
        gate,
        "\n".join(line.text for line in latest),
        limit=budget.recalled_count,
        floor=FLOOR,
        skip=answered | {line.id for line in recent},
    )
    return Context(
        mind=mind,
        character=installation.roster.get(mind.name),
        person=person,
        summary=window.summary,
        recent=recent,
        latest=latest,
        recalled=first_that_fit([each.item for each in found], budget.recalled),
        now=installation.clock(),
        zone=zone,
    )
