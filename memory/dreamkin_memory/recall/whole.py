"""Questions that need the whole of something: a day's talk, the last one, the first time, or every time."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

import regex
from sqlalchemy import ColumnElement, Connection, select

from dreamkin_memory.gate import LAST_SAID_FIRST, LASTING, Gate
from dreamkin_memory.language.dates import (
    DateForm,
    Period,
    find_dates,
    find_periods,
    in_english,
    without_phrases,
)
from dreamkin_memory.language.rules import has_phrase, phrases, plain
from dreamkin_memory.language.words import listed_words
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.log.refused import NOT_REFUSED
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.recall.intent import is_question, topics
from dreamkin_memory.recall.search import Recollection
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import memories

_MOST_LINES = 1000
_SAME_MATTER = 0.6  # of the best relevance
_EARLIEST = 3
_A_WORD_BY_ITSELF = regex.compile(r"\p{Han}+|\p{Hangul}{2}")


def wants_whole(said: str) -> bool:
    """Whether a question needs more room than most."""
    return wants_every_time(said) or (is_question(said) and has_phrase(said, "our_talk"))


def wants_every_time(said: str) -> bool:
    return is_question(said) and has_phrase(said, "every_time")


def wants_first_time(said: str) -> bool:
    return is_question(said) and has_phrase(said, "first_time")


def conversation_asked_for(
    db: Connection, gate: Gate, said: str, asking: Message, now: datetime
) -> list[Recollection] | None:
    """Read the conversation that a question asks about, or return None if it asks about none.

    What tells most comes first, in case it cannot all be shown: episodes, and then what people said.
    """
    if not (is_question(said) and has_phrase(said, "our_talk")):
        return None
    earlier = (
        messages.c.circle_id == asking.circle,
        messages.c.scene_id != asking.scene,
        LASTING,
        NOT_REFUSED,
    )
    periods = find_periods(said, now.date())[0]
    if not periods and has_phrase(said, "last_time"):
        theirs = messages.c.person_id == asking.speaker.person
        last = gate.messages(db, *earlier, theirs, order=LAST_SAID_FIRST, limit=1)
        periods = [Period(day, day) for line in last if (day := line.said_at.astimezone(now.tzinfo).date())]
    for period in sorted(periods, key=lambda each: each.first, reverse=True):  # of several years, the latest
        if lines := gate.messages(
            db, *earlier, _during(period, now), order=LAST_SAID_FIRST, limit=_MOST_LINES
        ):
            lines.sort(key=lambda line: (line.speaker.character is None, len(line.text)), reverse=True)
            told = [Recollection(each, (), 1.0) for each in _episodes(db, gate, lines)]
            return [*told, *(Recollection(line, (line,), 1.0) for line in lines)]
    return [] if periods else None


def has_own_topic(said: str, names: Sequence[str], today: date) -> bool:
    """Whether a question about a conversation asks about something in it, and not about all of it."""
    rest = plain(find_periods(in_english(said), today)[1])
    rest = without_phrases(rest, find_dates(rest, [DateForm.ORDINAL]))
    for name in ("last_time", "our_talk"):
        rest = phrases(name).sub(" ", rest)
    left = set(topics(rest, names)) - listed_words("times") - listed_words("common")
    return any(len(term) > 2 or _A_WORD_BY_ITSELF.fullmatch(term) for term in left)


def earliest_first(found: Sequence[Recollection]) -> list[Recollection]:
    """Put in front the earliest lines that are about the same matter as the best."""
    least = _SAME_MATTER * max((each.relevance for each in found), default=0)
    lines = {line for each in found if each.relevance >= least for line in each.sources[:1]}
    earliest = sorted(lines, key=lambda line: (line.said_at, line.id))[:_EARLIEST]
    return [*(Recollection(line, (line,), 1.0) for line in earliest), *found]


def _during(period: Period, now: datetime) -> ColumnElement[bool]:
    start, end = (datetime.combine(day, time(), now.tzinfo) for day in (period.first, period.last))
    return (messages.c.said_at >= start) & (messages.c.said_at < end + timedelta(days=1))


def _episodes(db: Connection, gate: Gate, lines: Sequence[Message]) -> list[Memory]:
    one_of_each_scene = {line.scene: line.id for line in lines}.values()
    made = select(derivations.c.derived_id).where(derivations.c.source_id.in_(one_of_each_scene))
    return gate.memories(db, ACTIVE, memories.c.kind == MemoryKind.EPISODE, memories.c.id.in_(made))
