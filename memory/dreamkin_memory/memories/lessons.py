"""Lessons: kept in a person's words, recalled when they apply, and a rule once given three times."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.rarity import EVERYDAY, Language, Vocabulary, split
from dreamkin_memory.log.derivation import Role, Source, derive
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Correction, Memory, MemoryKind, Message, Provenance
from dreamkin_memory.memories.beliefs import EVIDENCE, overrule, recount, repeat, supersede
from dreamkin_memory.memories.lesson_bearing import Bearing
from dreamkin_memory.memories.storing import CURRENT, NewMemory, remember, update_memory
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

LESSON_LIMIT = 300  # characters
MOST_RULES = 12

_APT = 0.4  # the cosine of a lesson that applies


@dataclass(frozen=True)
class Taught:
    lesson: Memory
    repeated: bool
    replaced: list[Memory]


@dataclass(frozen=True)
class Retelling:
    """The times that a lesson was given, of those that outlive an erasure."""

    mind: Mind
    lines: Sequence[Message]
    pinned: bool


def teach(
    db: Connection, mind: Mind, said: Message, occasion: Sequence[Message], bearings: Mapping[ItemId, Bearing]
) -> Taught:
    """Store a lesson or count it as given again, and let it replace those that it opposes.

    `occasion` is what the reply answered. `bearings` says how it stands to the earlier lessons.
    """
    gate = inner_gate(mind)
    earlier = gate.memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON)
    same = next((old for old in earlier if bearings.get(old.id) is Bearing.REPEATS), None)
    if same:
        lesson = same.id
        repeat(db, lesson, said)
        derive(db, lesson, [Source(line, Role.CONTEXT) for line in occasion])
    else:
        lesson = remember(db, mind, _lesson(said, occasion))
    opposed = [old for old in earlier if bearings.get(old.id) is Bearing.OPPOSES]
    for old in opposed:
        overrule(db, old.id, lesson, Correction.CHANGED)
    return Taught(gate.memories(db, memories.c.id == lesson)[0], same is not None, opposed)


def lessons_told_in(db: Connection, mind: Mind, said: Message) -> list[Memory]:
    told = (
        select(derivations.c.derived_id).filter_by(source_id=said.id).where(derivations.c.role.in_(EVIDENCE))
    )
    return inner_gate(mind).memories(db, memories.c.kind == MemoryKind.LESSON, memories.c.id.in_(told))


def unteach(db: Connection, mind: Mind, said: Message) -> list[ItemId]:
    """Undo one telling of a lesson, to teach it otherwise. Return the lessons that are left to be erased."""
    lessons = lessons_told_in(db, mind, said)
    for lesson in lessons:
        if lesson.times > 1:
            ousted = select(memories.c.id).filter_by(superseded_by=lesson.id, superseded_at=said.said_at)
            for old in db.scalars(ousted).all():
                update_memory(db, old, superseded_by=None, superseded_at=None, corrected=None)
            db.execute(delete(derivations).filter_by(derived_id=lesson.id, source_id=said.id))
            recount(db, lesson.id)
    return [lesson.id for lesson in lessons if lesson.times == 1]


def retellings(db: Connection, lost: Iterable[ItemId], doomed: Collection[ItemId]) -> dict[ItemId, Retelling]:
    """Find the lessons, among some memories that are going, that were also given in lines that stay."""
    found = {}
    for batch in batches(lost):
        lessons = select(*memories.c["id", "mind_id", "pinned"]).filter_by(kind=MemoryKind.LESSON)
        for lesson in db.execute(lessons.where(CURRENT, memories.c.id.in_(batch))).all():
            mind = get_mind(db, lesson.mind_id)
            given = select(derivations.c.source_id).filter_by(derived_id=lesson.id, role=Role.REPEATED)
            lines = inner_gate(mind).messages(db, messages.c.id.in_(given))
            if left := [line for line in lines if line.id not in doomed]:
                found[lesson.id] = Retelling(mind, left, lesson.pinned)
    return found


def reinstated_lessons(db: Connection, doomed: Collection[ItemId]) -> set[ItemId]:
    """Find the lessons that hold again, since the telling that replaced them goes and none came after it."""
    retold = select(derivations.c.derived_id).join(memories, memories.c.id == derivations.c.derived_id)
    retold = retold.where(CURRENT, memories.c.kind == MemoryKind.LESSON, derivations.c.role == Role.REPEATED)
    losing = {
        each
        for batch in batches(doomed)
        for each in db.scalars(retold.where(derivations.c.source_id.in_(batch)))
    }
    found: set[ItemId] = set()
    for lesson in losing:
        given = select(derivations.c.source_id).filter_by(derived_id=lesson, role=Role.REPEATED)
        lines = db.execute(select(*messages.c["id", "said_at"]).where(messages.c.id.in_(given)))
        if left := [line.said_at for line in lines if line.id not in doomed]:
            replaced = select(memories.c.id).filter_by(superseded_by=lesson)
            found.update(db.scalars(replaced.where(memories.c.superseded_at > max(left))))
    return found.difference(doomed)


def relearn(db: Connection, old: ItemId, retelling: Retelling) -> None:
    """Make a lesson again in the words of its next telling, since no dream would.

    Call it before the old one is removed, so that what it had replaced stays replaced.
    """
    first, *later = retelling.lines
    lesson = remember(db, retelling.mind, replace(_lesson(first, ()), pinned=retelling.pinned))
    for line in later:
        repeat(db, lesson, line)
    supersede(db, old, lesson)


def lesson_applies(
    lesson: Memory, lines: Sequence[Message], latest: Sequence[Message], cosine: float
) -> bool:
    """Whether a lesson bears on the latest messages.

    It does in the scene in which it was given, and whenever the talk is like it or its occasion, its `lines`.
    """
    return (
        any(line.scene == latest[-1].scene for line in lines)
        or cosine >= _APT
        or _touches(" ".join(line.text for line in latest), lesson.text)
    )


def _touches(talk: str, lesson: str) -> bool:
    """Whether the talk has one of a lesson's uncommon words, in any form."""
    language = Language.of([lesson, talk])
    telling = Vocabulary((word.key for word in split(lesson) if language.zipf(word.key) < EVERYDAY), language)
    return any(telling.forms_of(word.key) for word in split(talk))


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
