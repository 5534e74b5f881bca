"""Reads, through the gate, the conversation that one character is to answer."""

from collections.abc import Sequence

from sqlalchemy import Connection

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Situation
from dreamkin_bot.reply.budget import budget_for
from dreamkin_bot.reply.window import last_that_fit, lead_in, read_window, room_after
from dreamkin_memory.access import WANTED_MESSAGES, open_gate
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import ItemId
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import get_person
from dreamkin_memory.places import Place
from dreamkin_memory.store.tables.log import messages

_QUOTED = 2  # old messages brought back into view because they are being replied to


def read_situation(
    db: Connection, installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId]
) -> Situation:
    budget = budget_for(installation.settings, small=installation.model.small)
    gate = open_gate(db, mind)
    latest = gate.messages(db, WANTED_MESSAGES, wanted=waiting)
    if not latest:
        raise StaleSourceError
    window = read_window(db, gate, place, budget, owed=False)  # the next reply is for those that came later
    earlier = [] if window.summary else lead_in(db, gate, place)
    summary = gate.summary(db, earlier[0].place) if earlier else window.summary
    before = [line for line in (*earlier, *window.lines) if line.id not in waiting]
    recent = last_that_fit(before, budget.recent_count, budget.recent)
    quoted = {line.quoted for line in latest if line.quoted} - {line.id for line in (*recent, *latest)}
    out_of_view = gate.messages(db, messages.c.id.in_(quoted), limit=_QUOTED) if quoted else []
    person = get_person(db, place.circle.person) if place.circle.person else None
    return Situation(
        gate=gate,
        place=place,
        person=person.name if person else None,
        summary=summary if summary and summary.text else None,  # a small model's may hold nothing
        recent=[*out_of_view, *recent],
        latest=latest,
        now=installation.clock(),
        zone=(person.zone if person else None) or installation.zone,
        budget=budget,
        small_model=installation.model.small,
        room=room_after([*window.lines, *latest], budget),
    )
