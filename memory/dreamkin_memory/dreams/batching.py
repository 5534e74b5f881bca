"""Decides what each call reads: short scenes together, a huge one in parts, once for all who saw it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import ItemId, PersonId, SceneId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Memory, Message

_LINE_TOKENS, _POST_TOKENS = 600, 1600
_MOST_SCENES = 10  # in one call


@dataclass(frozen=True)
class Passage:
    """A scene at one revision, or a part of it."""

    scene: SceneId
    revision: int
    lines: tuple[Message, ...]
    after: ItemId | None = None  # the message that ended the part before
    last: bool = True
    failures: int = 0

    @property
    def tokens(self) -> int:
        return sum(map(_cost, self.lines))


@dataclass(frozen=True)
class SceneBatch:
    """The work of one call. Every one of its minds witnessed all of its lines."""

    minds: tuple[Mind, ...]
    passages: tuple[Passage, ...]
    known: tuple[Message | Memory, ...] = ()  # what helps to understand them; then there is only one mind

    @property
    def lines(self) -> list[Message]:
        return [line for passage in self.passages for line in passage.lines]

    @property
    def shown(self) -> list[Message | Memory]:
        return [*self.known, *self.lines]


@dataclass(frozen=True)
class Zones:
    """The clocks that the speakers live by."""

    default: tzinfo
    people: Mapping[PersonId | None, tzinfo]

    def time_of(self, line: Message) -> datetime:
        return line.local_time(self.people.get(line.speaker.person, self.default))


def plan_batches(due: Sequence[tuple[Mind, Passage]], budget: int) -> list[SceneBatch]:
    """Group the scenes that are due into calls, oldest first.

    A scene that has failed goes alone, and in smaller parts in case it was too long.
    """
    witnesses: dict[Passage, list[Mind]] = defaultdict(list)
    for mind, scene in due:
        witnesses[scene].append(mind)
    planned: list[tuple[tuple[Mind, ...], list[Passage]]] = []
    filling: dict[tuple[Mind, ...], list[Passage]] = {}
    for scene, present in witnesses.items():
        minds = tuple(present)
        for part in _parts(scene, budget >> min(scene.failures, 3)):
            others = [] if part.failures else filling.pop(minds, [])
            if others and len(others) < _MOST_SCENES and sum(p.tokens for p in (*others, part)) <= budget:
                others.append(part)
            else:
                planned.append((minds, others := [part]))
            if part.last and not part.failures:
                filling[minds] = others
    return [SceneBatch(minds, tuple(passages)) for minds, passages in planned]


def halves(batch: SceneBatch) -> list[SceneBatch]:
    """Split a batch of two lines or more: between its scenes, or else within its one scene."""
    passages = batch.passages
    if len(passages) == 1:
        (whole,) = passages
        early, late = whole.lines[: len(whole.lines) // 2], whole.lines[len(whole.lines) // 2 :]
        passages = replace(whole, lines=early, last=False), replace(whole, lines=late, after=early[-1].id)
    half = len(passages) // 2
    return [replace(batch, passages=each) for each in (passages[:half], passages[half:])]


def _parts(scene: Passage, budget: int) -> Iterator[Passage]:
    part: list[Message] = []
    after, spent = scene.after, 0
    for line in scene.lines:
        if part and spent + _cost(line) > budget:
            yield replace(scene, lines=tuple(part), after=after, last=False)
            part, after, spent = [], part[-1].id, 0
        part.append(line)
        spent += _cost(line)
    yield replace(scene, lines=tuple(part), after=after)


def most_read(line: Message) -> int:
    """How many tokens of a line a dream reads. A story's posts are long, and turn at their ends."""
    return _POST_TOKENS if line.story else _LINE_TOKENS


def _cost(line: Message) -> int:
    return min(tokens(line.text), most_read(line)) + 6
