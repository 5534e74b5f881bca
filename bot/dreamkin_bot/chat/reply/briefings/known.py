"""What a mind has at hand without recalling it: its portrait of the person, their lessons, and loose ends."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

from sqlalchemy import Connection, bindparam, or_, select

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.text import clip, quote, spell_date
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.index.vectors import load_vectors
from dreamkin_memory.language.grounding import draws_on, sentences
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Outcome, Span
from dreamkin_memory.memories.beliefs import open_conflicts
from dreamkin_memory.memories.lessons import MOST_RULES, lesson_applies
from dreamkin_memory.memories.storing import ACTIVE, CURRENT
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories

_OPENING = 4  # messages into a scene, during which loose ends may come up unprompted
_DUE_SOON = timedelta(days=1)
_OVERDUE = timedelta(days=7)
_PAST_PREMISES = ~CURRENT & memories.c.id.in_(
    select(derivations.c.source_id).where(derivations.c.derived_id == bindparam("portrait"))
)
_AT_HAND = or_(
    memories.c.kind == MemoryKind.LESSON,
    memories.c.form == Form.PORTRAIT,
    (memories.c.outcome == Outcome.OPEN) & memories.c.day.between(bindparam("since"), bindparam("until")),
)


def knowledge(db: Connection, installation: Installation, situation: Situation) -> Callable[[], Briefing]:
    """This reads. What it returns finishes the briefing outside the transaction, since that may embed."""
    gate, most = situation.gate, 1 if situation.small_model else 3
    today = situation.now.astimezone(situation.zone).date()
    since = today if situation.person else today - _OVERDUE  # in a DM, `follow_up` asks after overdue ones
    held = gate.memories(db, ACTIVE, _AT_HAND, since=since, until=today + _DUE_SOON)
    portrait = [each for each in held if each.form is Form.PORTRAIT and each.mind == gate.mind.id][-1:]
    standing = [text for each in portrait if (text := _portrait(db, situation, each))]
    doubts = [pair for pair in open_conflicts(db, gate) if _timely(situation, pair)][:1]
    # A group's lessons bind in its restricted channels, but not in its members' DMs.
    binding = [
        each
        for each in held
        if each.kind is MemoryKind.LESSON and (each.mind == gate.mind.id or not situation.person)
    ]
    rules = [each for each in binding if each.standing][-MOST_RULES:]
    goals = [each for each in held if each.kind is MemoryKind.GOAL and _timely(situation, [each])][-most:]
    if rules:
        standing.append(
            "\n".join(["You have been asked again and again, so keep to these:", *map(_asked, rules)])
        )

    def finish() -> Briefing:
        lessons = _apt(installation, situation, [each for each in binding if not each.standing])[-most:]
        notes = ["You were taught:", *map(_asked, lessons)] if lessons else []
        notes += [_goal(each, today) for each in goals] + [_doubt(situation, *pair) for pair in doubts]
        shown = [*portrait, *rules, *lessons, *goals, *(side for pair in doubts for side in pair)]
        return Briefing(standing, notes, [Source(each, Role.RECALLED) for each in shown])

    return finish


def _portrait(db: Connection, situation: Situation, portrait: Memory) -> str:
    """Until it is drawn again, it goes without any sentence that rests on a superseded belief."""
    past = situation.gate.memories(db, _PAST_PREMISES, portrait=portrait.id)
    true = [
        sentence
        for sentence in sentences(portrait.text)
        if not any(draws_on(sentence, old.text, besides=old.about or "") for old in past)
    ]
    text = clip(" ".join(true), 50 if situation.small_model else 160)
    whom = situation.person or "the people here"
    return text and f"What you know of {whom}, to go unspoken unless it comes up: {quote(text)}"


def _apt(installation: Installation, situation: Situation, lessons: Sequence[Memory]) -> list[Memory]:
    if not lessons:
        return []
    embedder = installation.index.embedder
    talk = embedder.embed([situation.said])[0]
    with installation.store.reading() as db:
        behind = situation.gate.sources(db, [each.id for each in lessons])
        vectors = load_vectors(
            db, embedder.name, [*behind, *(line.id for lines in behind.values() for line in lines)]
        )

    def cosine(lesson: ItemId) -> float:
        ids = [lesson, *(line.id for line in behind[lesson])]
        return max((float(vectors[each] @ talk) for each in ids if each in vectors), default=0)

    return [
        each for each in lessons if lesson_applies(each, behind[each.id], situation.latest, cosine(each.id))
    ]


def _timely(situation: Situation, loose_ends: Sequence[Memory]) -> bool:
    """As a conversation opens, or when it touches on them. At any other time it would be nagging."""
    opening = sum(line.scene == situation.latest[-1].scene for line in situation.recent) < _OPENING
    return opening or any(
        draws_on(situation.said, each.text, besides=each.about or "") for each in loose_ends
    )


def _asked(lesson: Memory) -> str:
    return f"- {quote(lesson.text)}"


def _goal(goal: Memory, today: date) -> str:
    assert goal.when is not None  # only goals with a day are at hand
    days = (goal.when.day - today).days
    if days < 0:
        return f"This was due {goal.when}: {quote(goal.text)} You have not heard how it went."
    when = ("today", "tomorrow")[days] if goal.when.span is Span.DAY else goal.when
    return f"Due {when}: {quote(goal.text)}"


def _doubt(situation: Situation, *sides: Memory) -> str:
    def heard(side: Memory) -> str:
        teller = f"from {side.told_by}, " if side.told_by else ""
        return f"{quote(side.text)} ({teller}{spell_date(side.said_at.astimezone(situation.zone))})"

    one, other = map(heard, sides)
    return f"You have heard both {one} and {other}. Assume neither; if it fits, ask which is right."
