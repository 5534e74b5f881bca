"""What a reply is about, and the form in which each part of a mind adds to its prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from sqlalchemy import Connection

from dreamkin_bot.reply.budget import Budget
from dreamkin_memory.access import Gate
from dreamkin_memory.derivation import Source
from dreamkin_memory.ids import ItemId
from dreamkin_memory.places import Place
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.records import Message, Summary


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
