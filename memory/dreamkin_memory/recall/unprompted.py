"""What comes to mind unbidden during a conversation: much for a question, less for a remark,
and nothing for small talk."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from dreamkin_memory.base.text import clip, tokens
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate
from dreamkin_memory.index.features import proper_names, terms
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.language.rules import has_phrase, phrases, plain
from dreamkin_memory.language.words import words
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.recall.intent import (
    asks_for_own_words,
    asks_to_remember,
    follows_up,
    is_question,
    is_small_talk,
    topics,
)
from dreamkin_memory.recall.query import QUERY_TOKENS, QueryContext
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, Recollection, recall
from dreamkin_memory.recall.whole import (
    conversation_asked_for,
    earliest_first,
    has_own_topic,
    wants_every_time,
    wants_first_time,
    wants_whole,
)

_PASSING_TOPICS = 2  # a remark with no more than these is like many things, and about few
_TELLING_TOPICS = 5  # and one with as many as these is searched for as deeply as a question
_WEIGHTY = 0.7  # the significance at which one shared word is enough
_OWN_WORDS_REST = timedelta(hours=12)  # a character that is fed its own lines ends up repeating them
_SAME_WORDS = 0.75
_EARLIER_TURNS = 2
_FEWEST = 8  # a remark gets fewer items than a question, but not fewer than this
_SPARE = 8  # some are dropped as repeats
_DEPTH_FLOOR = 0.0  # once something is found, what matters most may be in other words
_CATCHPHRASE = 4  # words
_LONGEST_JOG = 40  # tokens; a longer line is taken to tell something, which spares it the rules


@dataclass(frozen=True)
class Talk:
    """The part of a conversation that is in view."""

    recent: Sequence[Message]
    latest: Sequence[Message]  # the messages to be answered
    now: datetime  # on the clock of those talking
    asks: bool = False  # by its meaning, whatever its language and however it is typed

    @property
    def said(self) -> str:
        said = clip("\n".join(line.text for line in self.latest), QUERY_TOKENS)
        return f"{said}?" if self.asks and not is_question(said) else said


def recall_unprompted(index: Index, gate: Gate, talk: Talk, limit: int) -> list[Recollection]:
    """Find what a conversation brings to mind, without what is in view. Best first. This blocks.

    A question that needs the whole of something may get more than `limit`.
    """
    said, last = talk.said, talk.latest[-1]
    names, in_view = (gate.mind.name, last.speaker.name), {line.id for line in (*talk.recent, *talk.latest)}
    whole = (
        index.store.briefly(conversation_asked_for, gate, said, last, talk.now) if wants_whole(said) else None
    )
    if whole is None:
        return [] if is_small_talk(said, names) else _search(index, gate, talk, limit)
    depth = limit // 4 if whole else limit
    found = _search(index, gate, talk, depth) if has_own_topic(said, names, talk.now.date()) else []
    return [*found, *(each for each in whole if each.item.id not in in_view)]


def _search(index: Index, gate: Gate, talk: Talk, limit: int) -> list[Recollection]:
    said, last, lines = talk.said, talk.latest[-1], (*talk.recent, *talk.latest)
    names = (gate.mind.name, last.speaker.name)
    in_view = {line.id for line in lines}
    context = QueryContext(
        now=talk.now,
        asker=last.speaker.person,
        place=last.place,
        present={line.speaker.person for line in lines if line.speaker.person},
        earlier=" ".join(line.text for line in talk.recent[-_EARLIER_TURNS:]),
    )
    own_words_until = talk.now if asks_for_own_words(said) else talk.now - _OWN_WORDS_REST
    about = set(topics(said, names))
    asking = is_question(said) or asks_to_remember(said) or follows_up(said)
    passing = not asking and len(about) <= _PASSING_TOPICS

    def wanted(item: Message | Memory) -> bool:
        if passing and not _particular(said, about, item):
            return False
        if isinstance(item, Memory):
            return not (item.at_hand or item.archived)
        if item.speaker.character == gate.mind.character and item.said_at > own_words_until:
            return False
        return not _tells_nothing(item, said)

    every_time = wants_every_time(said)
    limit = 2 * limit if every_time else limit if asking else max(limit * 3 // 5, min(limit, _FEWEST))
    deep = limit > _FEWEST and (asking or len(about) >= _TELLING_TOPICS)
    floor = _DEPTH_FLOOR if deep else RELEVANCE_FLOOR
    found = recall(
        index, gate, said, limit=limit + _SPARE, floor=floor, skip=in_view, context=context, wanted=wanted
    )
    if not any(each.relevance >= RELEVANCE_FLOOR for each in found):
        return []
    if wants_first_time(said):
        found = earliest_first(found)
    unseen = [each for each in found if each.past or not _all_in(each.sources, in_view)]
    return (unseen if every_time else _distinct(unseen, talk.recent))[:limit]


def _particular(said: str, about: set[str], item: Message | Memory) -> bool:
    """Whether a passing remark means this item: "my knee hurts" or "Biscuit is ill", not "it's raining"."""
    shared = about.intersection(terms(item.text))
    if shared and isinstance(item, Memory) and (item.exact or item.significance >= _WEIGHTY):
        return True
    its_words = words(said)
    if len(said.split()) >= _CATCHPHRASE and f" {' '.join(its_words)} " in f" {' '.join(words(item.text))} ":
        return True
    named = not shared.isdisjoint(proper_names(item.text)) or (shared and has_phrase(item.text, "naming"))
    known = shared.intersection(terms(" ".join(phrases("definite").findall(plain(said)))))
    return len(shared) > 1 or bool(named or known) or has_phrase(said, "whose")


def _tells_nothing(line: Message, said: str) -> bool:
    """The same words again, or an earlier try at jogging the character's memory."""
    text = clip(line.text, QUERY_TOKENS)
    jogging = tokens(text) <= _LONGEST_JOG and asks_to_remember(text) and is_question(text)
    return (jogging and len(topics(text)) <= _PASSING_TOPICS) or text.strip(" ?") == said.strip(" ?")


def _all_in(sources: Sequence[Message], in_view: Collection[ItemId]) -> bool:
    return bool(sources) and all(source.id in in_view for source in sources)


def _distinct(found: Sequence[Recollection], recent: Sequence[Message]) -> list[Recollection]:
    """Drop what the same speaker has said in a better item, or in a line that is in view."""
    name_of = cache(terms)

    def spoken(item: Message | Memory, said: Iterable[str]) -> frozenset[str]:
        return frozenset(said).union(name_of(item.speaker.name) if isinstance(item, Message) else ())

    def repeats(item: Message | Memory, its: frozenset[str]) -> bool:
        least = _SAME_WORDS * len(its)  # few share that many, which spares most of the unions
        return any(
            len(its & words) > _SAME_WORDS * len(its | words) and not _by_two_speakers(item, other)
            for other, words in seen
            if len(its & words) > least
        )

    seen: list[tuple[Message | Memory, frozenset[str]]] = [
        (line, spoken(line, terms(line.text))) for line in (recent[-_FEWEST:] if found else ())
    ]
    kept = []
    for each in found:
        if not repeats(each.item, its := spoken(each.item, each.terms)):
            seen.append((each.item, its))
            kept.append(each)
    return kept


def _by_two_speakers(one: Message | Memory, other: Message | Memory) -> bool:
    return isinstance(one, Message) and isinstance(other, Message) and one.speaker.name != other.speaker.name
