"""What a reply is about, and the form in which each part of a mind adds to its prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from sqlalchemy import Connection

from dreamkin_bot.chat.reply.window import Budget, budget_for, last_that_fit, lead_in, read_window, room_after
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import WANTED_MESSAGES, Gate, open_gate
from dreamkin_memory.log.derivation import Source
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import get_person
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Message, Summary
from dreamkin_memory.store.tables.conversations import messages

_QUOTED = 2  # old messages brought back into view because they are being replied to


@dataclass(frozen=True)
class Situation:
    """The conversation as one character has it before it. All of it came through the gate, and fits."""

    gate: Gate
    place: Place
    person: str | None  # whose DM this is, or none in a group
    summary: Summary | None
    recent: Sequence[Message]
    latest: Sequence[Message]  # the messages to be answered
    now: datetime
    zone: tzinfo
    budget: Budget
    small_model: bool  # it needs few and plain words
    retired: tuple[str, ...] = ()  # phrases that the character no longer uses
    room: int = 0  # tokens; a longer reply overfills the window

    @property
    def in_view(self) -> list[Message]:
        return [*self.recent, *self.latest]

    @property
    def said(self) -> str:
        """All that is to be answered."""
        return "\n".join(line.text for line in self.latest)

    def is_own(self, line: Message) -> bool:
        return line.speaker.character == self.gate.mind.character

    def spell(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        return f"{local:%A} {spell_date(local)}, {local:%H:%M}"


@dataclass(frozen=True)
class Briefing:
    """One part's share of a prompt. Each part keeps within its own budget."""

    standing: Sequence[str] = ()  # paragraphs of the system prompt; they change seldom, so they are cached
    notes: Sequence[str] = ()  # lines for this reply alone
    sources: Sequence[Source] = ()  # every item that either draws on, for `/why` and for erasure
    remarks: Sequence[str] = ()  # for `/why`, quoting nobody
    temperature_factor: float = 1.0
    length_factor: float = 1.0
    on_reply: Callable[[Connection, ItemId, str], None] | None = None  # commits with the reply's id and text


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
