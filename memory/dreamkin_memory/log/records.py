"""Messages, summaries and memories, as a mind reads them."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from enum import StrEnum

from dreamkin_memory.base.types import (
    REAL_LIFE,
    CharacterId,
    CircleId,
    ItemId,
    MindId,
    PersonId,
    PlaceId,
    SceneId,
    StoryId,
)
from dreamkin_memory.language.dates import Span, When
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.conversations import items, messages

PORTRAIT_TOKENS = 200
STANDING_AFTER = 3  # times that a lesson is given


class Consent(StrEnum):
    GIVEN = "given"
    WITHHELD = "withheld"  # short-term context only: never indexed, summarised or dreamt


@dataclass(frozen=True)
class Speaker:
    """A person, a character, or neither: someone in imported history who is only a name."""

    name: str
    person: PersonId | None = None
    character: CharacterId | None = None


@dataclass(frozen=True)
class Message:
    id: ItemId
    revision: int
    place: PlaceId
    circle: CircleId
    scene: SceneId
    speaker: Speaker
    text: str
    said_at: datetime
    utc_offset: int | None
    outside_id: str | None
    consent: Consent
    quoted: ItemId | None = None
    story: StoryId = REAL_LIFE

    @property
    def label(self) -> str:
        return label_of(self.id, self.outside_id)

    def local_time(self, zone: tzinfo) -> datetime:
        """When it was said, on the speaker's own clock if that is known, and otherwise in `zone`."""
        known = self.utc_offset
        return self.said_at.astimezone(zone if known is None else timezone(timedelta(minutes=known)))


def label_of(message: ItemId, outside_id: str | None) -> str:
    """The id by which a message is shown and exported."""
    return outside_id or f"dk{message}"


class SummaryKind(StrEnum):
    SUMMARY = "summary"  # of the lines that have scrolled out of view
    STATE = "state"  # how things stand in a story, as JSON


@dataclass(frozen=True)
class Summary:
    id: ItemId
    revision: int
    text: str
    through: ItemId
    until: datetime  # when that message was said


# In the order in which `message_from` unpacks them: by name, a row takes three times as long to read.
MESSAGE_COLUMNS = (
    items.c.revision,
    *messages.c["id", "place_id", "circle_id", "scene_id", "speaker", "person_id", "character_id"],
    *messages.c["text", "said_at", "utc_offset", "outside_id", "consent", "quoted_id", "story_id"],
)


def message_from(row: AnyRow) -> Message:
    revision, item, place, circle, scene, name, person, character, *rest = row
    text, at, offset, outside_id, consent, quoted, story, *_ = rest
    who = Speaker(name, person, character)
    return Message(
        item,
        revision,
        place,
        circle,
        scene,
        who,
        text,
        at,
        offset,
        outside_id,
        Consent(consent),
        quoted,
        story,
    )


class MemoryKind(StrEnum):
    EPISODE = "episode"
    FACT = "fact"
    INSIGHT = "insight"
    LESSON = "lesson"
    GOAL = "goal"


class Form(StrEnum):
    """What sets some memories apart from others of their kind."""

    PLAIN = "plain"
    CORE = "core"  # a fact of who someone is, or of who is in their life
    YEARLY = "yearly"  # a birthday or an anniversary, with its day
    SHARED = "shared"  # a running joke, a nickname or a ritual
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


class Correction(StrEnum):
    """What a person says of a memory when they correct it."""

    REWORDED = "reworded"  # it is right, but for its words
    WRONG = "wrong"  # it was never true
    CHANGED = "changed"  # it was true, and is no longer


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
    exact: bool = False  # a matter of health or safety, or a promise: it never fades
    pinned: bool = False
    archived: bool = False  # faded out of recall, though it can still be looked up
    superseded_by: ItemId | None = None
    superseded_at: datetime | None = None
    corrected: Correction | None = None  # why it was superseded, if by a person and not by a dream

    @property
    def active(self) -> bool:
        return self.superseded_by is None and not self.archived

    @property
    def standing(self) -> bool:
        """Whether this is a standing rule: a lesson that is in every prompt."""
        return self.kind is MemoryKind.LESSON and self.times >= STANDING_AFTER

    @property
    def at_hand(self) -> bool:
        """Whether it needs no recalling.

        Lessons and portraits reach a prompt by rules of their own, and not by recall.
        """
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
        corrected=row.corrected and Correction(row.corrected),
    )
