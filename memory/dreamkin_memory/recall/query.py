"""Reads a query: what it is about, whom and when, and what kind of answer it wants."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import CharacterId, PersonId, PlaceId
from dreamkin_memory.index.features import Mark, terms
from dreamkin_memory.language.dates import Period, find_periods
from dreamkin_memory.language.rules import has_phrase
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.recall.intent import follows_up, is_lookup, is_question, without_address
from dreamkin_memory.recall.mentions import Names, find_mentions, in_their_own_words

QUERY_TOKENS = 400  # of a longer query, the start and the end are read
_EARLIER_TOKENS = 60
_TERMS = 96

_WANTS = {Mark.TIME: "wants_time", Mark.NUMBER: "wants_number", Mark.NAME: "wants_name"}


@dataclass(frozen=True)
class QueryContext:
    """What surrounds a query. All of it is optional."""

    now: datetime | None = None  # on the asker's clock
    asker: PersonId | None = None  # if none is given, the one person that the mind has talked with
    place: PlaceId | None = None
    present: Collection[PersonId] = ()
    earlier: str = ""  # the turns before it, which tell what "she" or "that" refers to


@dataclass(frozen=True)
class Query:
    gist: str  # what is embedded
    asks: bool  # a question, or a few words to look up; otherwise a remark
    terms: tuple[str, ...]  # without dates and the names of speakers
    pairs: tuple[tuple[int, int], ...]  # which of the terms stand side by side
    subjects: frozenset[Speaker]  # who is asked about
    first_subject: frozenset[Speaker]
    periods: tuple[Period, ...]
    wants: frozenset[Mark]
    earliest: bool  # it asks when something first happened
    now: datetime
    context: QueryContext


def read_query(text: str, names: Names, character: CharacterId, context: QueryContext) -> Query:
    text, now = clip(text, QUERY_TOKENS), context.now or datetime.now(UTC)
    periods, undated = find_periods(text, now.date())
    plain = without_address(undated)
    mentions = find_mentions(plain, names, context.asker, character)
    if context.earlier and follows_up(text):
        plain = f"{clip(context.earlier, _EARLIER_TOKENS)} {plain}"
    named = {term for mention in mentions for term in terms(mention.word)}
    sequence = [term for term in terms(plain) if term not in named] or terms(undated)
    at = {term: index for index, term in enumerate(list(dict.fromkeys(sequence))[:_TERMS])}
    first = mentions[0].speakers if mentions else frozenset()
    firsts = [mention for mention in mentions if mention.speakers == first]
    return Query(
        gist=in_their_own_words(plain, firsts) if set(terms(plain)) - named else text,
        asks=is_question(text) or is_lookup(text),
        terms=tuple(at),
        pairs=tuple(sorted({(at[a], at[b]) for a, b in pairwise(sequence) if a in at and b in at})),
        subjects=frozenset(speaker for mention in mentions for speaker in mention.speakers),
        first_subject=first,
        periods=tuple(periods),
        wants=frozenset(mark for mark, name in _WANTS.items() if has_phrase(text, name)),
        earliest=has_phrase(text, "first_time"),
        now=now,
        context=context,
    )
