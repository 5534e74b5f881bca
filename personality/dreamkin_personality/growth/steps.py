"""The steps of a mind's growth. They are only ever added, or erased with their evidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Generic, Literal, TypeVar, cast

from dreamkin_memory import ItemId, MindId, PersonId
from dreamkin_personality.character.dials import Dial


class Resistance(StrEnum):
    LOW = "low"
    MODERATE = "moderate"
    CORE = "core"


class Aspect(StrEnum):
    """The fields of a character that can grow."""

    INTERESTS = "interests"
    OPINIONS = "opinions"
    RELATIONSHIPS = "relationships"
    CIRCUMSTANCES = "circumstances"
    HABITS = "habits"
    TEMPERAMENT = "temperament"
    FLAW = "flaw"
    VOICE = "voice"

    @property
    def resistance(self) -> Resistance:
        if self in (Aspect.TEMPERAMENT, Aspect.FLAW, Aspect.VOICE):
            return Resistance.CORE
        return Resistance.MODERATE if self is Aspect.HABITS else Resistance.LOW

    def resists_more_than(self, other: "Aspect") -> bool:
        order = list(Resistance)
        return order.index(self.resistance) > order.index(other.resistance)


class Weight(StrEnum):
    MEDIUM = "medium"
    HIGH = "high"
    TURNING = "turning"  # high, and enough by itself to change someone
    AGAINST = "against"
    ORDERED = "ordered"  # somebody told the character to be so


class Ruling(StrEnum):
    CONFIRMED = "confirmed"
    REVERTED = "reverted"  # its probation ran out
    UNDONE = "undone"  # by a person


@dataclass(frozen=True)
class Edit:
    """One trait reworded. With no `before` it is added, and with no `after`, removed."""

    aspect: Aspect
    before: str
    after: str


@dataclass(frozen=True)
class Pull:
    dial: Dial
    direction: Literal[-1, 1]


@dataclass(frozen=True)
class Sign:
    """One scene's evidence for an edit, or against it."""

    edit: Edit
    weight: Weight
    person: PersonId | None = None
    pull: Pull | None = None  # the dial whose band a core change would move
    wording: str = ""  # how this scene put it, if it joined an earlier sign's edit

    @property
    def words(self) -> str:
        return self.wording or self.edit.after


@dataclass(frozen=True)
class Advice:
    """What the character made of a change beforehand. It decides nothing: it leans to a good story."""

    verdict: Literal["choice", "fault", "unsure"]
    reason: str


@dataclass(frozen=True)
class Change:
    edit: Edit
    signs: tuple[ItemId, ...]
    turning_point: bool = False
    pull: Pull | None = None
    advice: Advice | None = None
    leaning: Edit | None = None  # what its signs were gathered under, before it was worded
    reverses: bool = False  # the trait that it replaces
    formerly: str = ""  # the opposite view, where that was held in talk but was never a trait
    outgrows: tuple[Edit, ...] = ()  # the removal of each other trait that it makes untrue
    loosens: tuple[str, ...] = ()  # of a habit: the traits that it goes against, which stay
    noticed: str = ""  # of an early change: what the character makes of it

    @property
    def key(self) -> Edit:
        """The edit that its signs name."""
        return self.leaning or self.edit

    @property
    def early(self) -> bool:
        """Whether it is the habit by which a slow core change first shows."""
        return self.key.aspect is not self.edit.aspect

    @property
    def sudden(self) -> bool:
        """Whether it is a turning point that no earlier scene led up to."""
        return self.turning_point and len(self.signs) == 1

    @property
    def weighty(self) -> bool:
        """Whether the character is asked about it first."""
        return self.turning_point or self.edit.aspect.resistance is Resistance.CORE


@dataclass(frozen=True)
class Settled:
    """A gate opened on what the character already is. Its evidence is used up, and nothing changes."""

    leaning: Edit
    early: bool = False


@dataclass(frozen=True)
class Verdict:
    change: ItemId
    ruling: Ruling
    by: PersonId | None = None


@dataclass(frozen=True)
class Nudge:
    pull: Pull


@dataclass(frozen=True)
class Meeting:
    """What one scene did to a bond. Each figure is -1, 0 or 1; familiarity grows by meeting at all."""

    trust: int = 0
    affection: int = 0
    tension: int = 0


@dataclass(frozen=True)
class AimStep:
    aim: str
    event: Literal["taken", "advanced", "retired"]
    progress: str = ""


@dataclass(frozen=True)
class Narrative:
    text: str
    about: tuple[ItemId, ...]  # the changes that it tells of, and the last change of model


@dataclass(frozen=True)
class ModelStep:
    """The chat model that the character speaks through from here on."""

    name: str


Body = Sign | Change | Settled | Verdict | Nudge | Meeting | AimStep | Narrative | ModelStep
B = TypeVar("B", bound=Body, covariant=True)
K = TypeVar("K", bound=Body)


@dataclass(frozen=True)
class Step(Generic[B]):
    id: ItemId
    mind: MindId
    tick: int  # the mind's count of scenes, in which a busy day counts as a few
    at: datetime
    body: B
    model: str | None = None  # that proposed it
    revision: int = 1


def only(kind: type[K], steps: Iterable[Step[Body]]) -> list[Step[K]]:
    return [cast("Step[K]", step) for step in steps if isinstance(step.body, kind)]
