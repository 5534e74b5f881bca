"""Memories as a mind reads them."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from dreamkin_memory.ids import ItemId, MindId
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.store.rows import AnyRow

STANDING_AFTER = 3  # times that a lesson is given


class MemoryKind(StrEnum):
    EPISODE = "episode"
    FACT = "fact"
    INSIGHT = "insight"
    LESSON = "lesson"
    GOAL = "goal"


class Form(StrEnum):
    """What sets some memories apart from others of their kind."""

    PLAIN = "plain"
    PORTRAIT = "portrait"  # the insight that sums a person up
    WONDERING = "wondering"  # an insight that is only a guess
    MERGED = "merged"  # an episode made of the gists of faded ones


class Provenance(StrEnum):
    WITNESSED = "witnessed"
    TOLD = "told"
    READ = "read"
    INFERRED = "inferred"
    SEEDED = "seeded"


class Outcome(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


class Span(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


@dataclass(frozen=True)
class When:
    """A time as exactly as it was told: the span that begins on a day."""

    day: date
    span: Span = Span.DAY

    def __str__(self) -> str:
        return {
            Span.DAY: f"on {spell_date(self.day)}",
            Span.WEEK: f"in the week of {spell_date(self.day)}",
            Span.MONTH: f"in {self.day:%B %Y}",
            Span.YEAR: f"in {self.day.year}",
        }[self.span]


@dataclass(frozen=True)
class Memory:
    id: ItemId
    revision: int
    mind: MindId
    kind: MemoryKind
    text: str
    provenance: Provenance
    confidence: float  # from 0 to 1, as is significance
    significance: float
    said_at: datetime  # when its latest source was said
    first_said_at: datetime
    form: Form = Form.PLAIN
    gist: str | None = None  # what is left of an episode once it has faded
    about: str | None = None  # the name of whom a fact or goal is about
    told_by: str | None = None
    dreamt_at: datetime | None = None  # none if a person or an author chose it
    when: When | None = None  # when it happened, or when a goal is due
    outcome: Outcome | None = None  # goals only
    times: int = 1  # how many messages have said it
    recalls: int = 0
    recalled_at: datetime | None = None
    exact: bool = False  # a name, a matter of health or safety, or a promise: it never fades
    pinned: bool = False
    archived: bool = False  # faded out of recall, though it can still be looked up
    superseded_by: ItemId | None = None
    superseded_at: datetime | None = None

    @property
    def active(self) -> bool:
        return self.superseded_by is None and not self.archived

    @property
    def standing(self) -> bool:
        """Whether this is a standing rule: a lesson that is in every prompt."""
        return self.kind is MemoryKind.LESSON and self.times >= STANDING_AFTER

    @property
    def at_hand(self) -> bool:
        """Lessons and portraits reach a prompt by rules of their own, and not by recall."""
        return self.kind is MemoryKind.LESSON or self.form is Form.PORTRAIT


def memory_from(row: AnyRow) -> Memory:
    return Memory(
        id=row.id,
        revision=row.revision,
        mind=row.mind_id,
        kind=MemoryKind(row.kind),
        text=row.text,
        provenance=Provenance(row.provenance),
        confidence=row.confidence,
        significance=row.significance,
        said_at=row.said_at,
        first_said_at=row.first_said_at,
        form=Form(row.form),
        gist=row.gist,
        about=row.about,
        told_by=row.told_by,
        dreamt_at=row.dreamt_at,
        when=row.day and When(row.day, Span(row.span)),
        outcome=row.outcome and Outcome(row.outcome),
        times=row.times,
        recalls=row.recalls,
        recalled_at=row.recalled_at,
        exact=row.exact,
        pinned=row.pinned,
        archived=row.archived,
        superseded_by=row.superseded_by,
        superseded_at=row.superseded_at,
    )
