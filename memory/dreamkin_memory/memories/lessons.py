"""Lessons: kept in a person's words, recalled when they apply, and a rule once given three times."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import regex
from sqlalchemy import Connection, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.words import content_words, distinctive_words, words
from dreamkin_memory.log.derivation import Role, Source, derive
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Memory, MemoryKind, Message, Provenance
from dreamkin_memory.memories.beliefs import repeat, supersede
from dreamkin_memory.memories.storing import CURRENT, NewMemory, remember
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

LESSON_LIMIT = 300  # characters
MOST_RULES = 12

_FORBIDS = regex.compile(
    r"(?i)\b(?:not?|never|stop|quit|less|fewer|avoid|without|too|dont|nicht|kein\w*)\b|n['’]t\b|[不别]"
)
_FRAMING = frozenset(
    words("stop quit less fewer avoid without never dont use mention talk call keep try give")
)
_SAME = 0.8  # cosines, for the same lesson and for one that applies
_APT = 0.4


def teach(
    db: Connection, mind: Mind, said: Message, occasion: Sequence[Message], likeness: Mapping[ItemId, float]
) -> Memory:
    """Store a lesson, or count it as given again.

    `occasion` is what the reply answered. `likeness` is the cosine with each earlier lesson.
    """
    gate = inner_gate(mind)
    earlier = gate.memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON)
    same = next((old for old in earlier if _same(said.text, old.text, likeness.get(old.id, 0))), None)
    if same:
        lesson = same.id
        repeat(db, lesson, said)
        derive(db, lesson, [Source(line, Role.CONTEXT) for line in occasion])
    else:
        lesson = remember(db, mind, _lesson(said, occasion))
        for old in earlier:
            if _matter(old.text) and _matter(old.text) == _matter(said.text):  # its opposite
                supersede(db, old.id, lesson)
    return gate.memories(db, memories.c.id == lesson)[0]


def retellings(
    db: Connection, lost: Iterable[ItemId], doomed: Collection[ItemId]
) -> list[tuple[Mind, list[Message]]]:
    """Find the lessons that outlive an erasure.

    For each lesson among some memories that are being erased, the times it was given that are not.
    """
    found = []
    for batch in batches(lost):
        lessons = select(*memories.c["id", "mind_id"]).filter_by(kind=MemoryKind.LESSON)
        for lesson in db.execute(lessons.where(CURRENT, memories.c.id.in_(batch))).all():
            mind = get_mind(db, lesson.mind_id)
            given = select(derivations.c.source_id).filter_by(derived_id=lesson.id, role=Role.REPEATED)
            lines = inner_gate(mind).messages(db, messages.c.id.in_(given))
            if left := [line for line in lines if line.id not in doomed]:
                found.append((mind, left))
    return found


def relearn(db: Connection, mind: Mind, lines: Sequence[Message]) -> None:
    """Make a lesson again.

    No dream makes lessons, so one that lost its words is made again here, in those of the next telling.
    """
    lesson = remember(db, mind, _lesson(lines[0], ()))
    for line in lines[1:]:
        repeat(db, lesson, line)


def lesson_applies(
    lesson: Memory, lines: Sequence[Message], latest: Sequence[Message], cosine: float
) -> bool:
    """Whether a lesson bears on the latest messages.

    In the scene in which it was given, and whenever the talk is like it or its occasion, its `lines`.
    """
    topic = distinctive_words(" ".join(line.text for line in latest)) - _FRAMING
    return (
        any(line.scene == latest[-1].scene for line in lines)
        or cosine >= _APT
        or bool(topic & distinctive_words(lesson.text))
    )


def _lesson(said: Message, occasion: Sequence[Message]) -> NewMemory:
    return NewMemory(
        MemoryKind.LESSON,
        said.text,
        [said],
        Provenance.TOLD,
        0.9,
        0.7,
        context=occasion,
        told_by=said.speaker.name,
    )


def _same(one: str, other: str, cosine: float) -> bool:
    first, second = _matter(one), _matter(other)
    alike = cosine >= _SAME or words(one) == words(other) or len(first & second) > len(first | second) / 2
    return alike and bool(_FORBIDS.search(one)) == bool(_FORBIDS.search(other))


def _matter(lesson: str) -> set[str]:
    return set(content_words(lesson)) - _FRAMING
