"""What a mind has at hand without recalling it: core memories, a portrait, lessons and loose ends."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    MOST_RULES,
    Connection,
    Form,
    ItemId,
    Memory,
    MemoryKind,
    MemoryService,
    Role,
    Source,
    Span,
    clip,
    core_memories,
    draws_on,
    lesson_applies,
    load_vectors,
    memories_at_hand,
    open_conflicts,
    quote,
    sentences,
    superseded_premises,
)

_OPENING = 4  # messages into a scene, during which loose ends may come up unprompted
_DUE_SOON = timedelta(days=1)
_OVERDUE = timedelta(days=7)


def knowledge(db: Connection, memory: MemoryService, situation: Situation) -> Callable[[], Briefing]:
    """Read the portrait, lessons and loose ends.

    What it returns finishes the briefing outside the transaction, since that may embed.
    """
    gate, most = situation.gate, situation.budget.loose_end_count
    today = situation.now.astimezone(situation.zone).date()
    since = today if situation.person else today - _OVERDUE  # in a DM, `follow_up` asks after overdue ones
    held = memories_at_hand(db, gate, since, today + _DUE_SOON)
    portrait = [each for each in held if each.form is Form.PORTRAIT and each.mind == gate.mind.id][-1:]
    standing = [text for each in portrait if (text := _portrait(db, situation, each))]
    conflicts = open_conflicts(db, gate)
    unsettled = [pair for pair in conflicts if _timely(situation, pair)][:1]
    answering = {line.speaker.name for line in situation.latest}
    core = core_memories(db, gate, situation.person, answering, today, situation.budget.core)
    contested = {side.id for pair in conflicts for side in pair if not side.exact}
    rows = [each for each in core.standing if each.id not in contested]
    if rows:
        standing.append(_core(situation, rows))
    # A group's lessons bind in its restricted channels, but not in its members' DMs.
    binding = [
        each
        for each in held
        if each.kind is MemoryKind.LESSON and (each.mind == gate.mind.id or not situation.person)
    ]
    rules = [each for each in binding if each.standing][-MOST_RULES:]
    goals = [each for each in held if each.kind is MemoryKind.GOAL and _timely(situation, [each])][-most:]
    if rules:
        standing.append(prompt("reply.standing_rules", rules=[rule.text for rule in rules]))

    def finish() -> Briefing:
        lessons = _apt(memory, situation, [each for each in binding if not each.standing])[-most:]
        notes = [prompt("reply.lessons"), *map(_asked, lessons)] if lessons else []
        notes += [_goal(each, today) for each in goals] + [
            _contradiction(situation, *pair) for pair in unsettled
        ]
        notes += [prompt("reply.personal", facts=core.personal).strip()] if core.personal else []
        shown = [*portrait, *rules, *lessons, *goals, *(side for pair in unsettled for side in pair)]
        sources = [Source(each, Role.RECALLED) for each in shown]
        return Briefing(
            standing, notes, [*sources, *(Source(each, Role.CORE) for each in (*rows, *core.personal))]
        )

    return finish


def _core(situation: Situation, rows: Sequence[Memory]) -> str:
    if situation.person:  # who else would have told it
        rows = [replace(each, told_by=None) if each.told_by == situation.person else each for each in rows]
    return situation.word(
        "reply.core",
        person=situation.person,
        facts=[each for each in rows if not each.outcome and each.form is not Form.SHARED],
        shared=[each for each in rows if each.form is Form.SHARED],
        goals=[each for each in rows if each.outcome],
    ).strip()


def _portrait(db: Connection, situation: Situation, portrait: Memory) -> str:
    """Word the mind's portrait of the person.

    Until it is drawn again, it goes without any sentence that rests on a superseded belief.
    """
    past = superseded_premises(db, situation.gate, portrait.id)
    true = [
        sentence
        for sentence in sentences(portrait.text)
        if not any(draws_on(sentence, old.text, besides=old.about or "") for old in past)
    ]
    text = clip(" ".join(true), situation.budget.portrait)
    return text and prompt("reply.portrait", person=situation.person, text=text)


def _apt(memory: MemoryService, situation: Situation, lessons: Sequence[Memory]) -> list[Memory]:
    if not lessons:
        return []
    embedder = memory.embedder
    talk = memory.vector_of(situation.said)
    with memory.store.reading() as db:
        behind = situation.gate.sources(db, [each.id for each in lessons], context=True)
        vectors = load_vectors(
            db, embedder.name, [*behind, *(line.id for lines in behind.values() for line in lines)]
        )

    def cosine(lesson: ItemId) -> float:
        ids = [lesson, *(line.id for line in behind[lesson])]
        return max((float(vectors[each] @ talk) for each in ids if each in vectors and len(talk)), default=0)

    return [
        each for each in lessons if lesson_applies(each, behind[each.id], situation.latest, cosine(each.id))
    ]


def _timely(situation: Situation, loose_ends: Sequence[Memory]) -> bool:
    """Whether loose ends may come up: as a conversation opens, or when it touches on them.

    At any other time it would be nagging.
    """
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
        return prompt("reply.goal_overdue", when=goal.when, text=goal.text)
    when = ("today", "tomorrow")[days] if goal.when.span is Span.DAY else goal.when
    return prompt("reply.goal_due", when=when, text=goal.text)


def _contradiction(situation: Situation, *sides: Memory) -> str:
    def heard(side: Memory) -> str:
        return situation.word(
            "reply.heard", text=side.text, teller=side.told_by, day=side.said_at.astimezone(situation.zone)
        )

    one, other = map(heard, sides)
    return prompt("reply.contradiction", one=one, other=other)
