"""What comes to mind unbidden during a conversation: little, and nothing that is in view already."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate
from dreamkin_memory.index.features import proper_names, terms
from dreamkin_memory.index.search_index import Index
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

_PASSING_TOPICS = 2  # a remark with no more than these is like many things, and about few
_WEIGHTY = 0.7  # the significance at which one shared word is enough
_OWN_WORDS_REST = timedelta(hours=12)  # a character that is fed its own lines ends up repeating them
_SAME_WORDS = 0.75
_EARLIER_TURNS = 2


@dataclass(frozen=True)
class Talk:
    """The part of a conversation that is in view."""

    recent: Sequence[Message]
    latest: Sequence[Message]  # the messages to be answered
    now: datetime  # on the clock of those talking

    @property
    def said(self) -> str:
        return clip("\n".join(line.text for line in self.latest), QUERY_TOKENS)


def recall_unprompted(index: Index, gate: Gate, talk: Talk, limit: int) -> list[Recollection]:
    """Find what a conversation brings to mind. Best first. This blocks."""
    said, last, lines = talk.said, talk.latest[-1], (*talk.recent, *talk.latest)
    names = (gate.mind.name, last.speaker.name)
    if is_small_talk(said, names):
        return []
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

    found = recall(
        index,
        gate,
        said,
        limit=2 * limit,
        floor=RELEVANCE_FLOOR,
        skip=in_view,
        context=context,
        wanted=wanted,
    )
    unseen = [each for each in found if each.past or not _all_in(each.sources, in_view)]
    return _distinct(unseen, talk.recent)[:limit]


def _particular(said: str, about: set[str], item: Message | Memory) -> bool:
    """Whether a passing remark means this item: "my knee hurts" or "Biscuit is ill", not "it's raining"."""
    shared = about.intersection(terms(item.text))
    if shared and isinstance(item, Memory) and (item.exact or item.significance >= _WEIGHTY):
        return True
    return len(shared) > 1 or "my" in words(said) or not shared.isdisjoint(proper_names(item.text))


def _tells_nothing(line: Message, said: str) -> bool:
    """The same words again, or an earlier try at jogging the character's memory."""
    text = clip(line.text, QUERY_TOKENS)
    jogging = asks_to_remember(text) and is_question(text) and len(topics(text)) <= _PASSING_TOPICS
    return jogging or text.strip() == said.strip()


def _all_in(sources: Sequence[Message], in_view: Collection[ItemId]) -> bool:
    return bool(sources) and all(source.id in in_view for source in sources)


def _distinct(found: Sequence[Recollection], recent: Sequence[Message]) -> list[Recollection]:
    """Drop the repeats.

    Without what the same speaker has said in a better item, or in a line that is in view.
    """

    def words_of(item: Message | Memory) -> frozenset[str]:
        speaker = item.speaker.name if isinstance(item, Message) else ""
        return frozenset(terms(f"{speaker} {clip(item.text, QUERY_TOKENS)}"))

    seen = [words_of(line) for line in recent] if found else []
    kept = []
    for each in found:
        its = words_of(each.item)
        if not any(len(its & other) > _SAME_WORDS * len(its | other) for other in seen):
            seen.append(its)
            kept.append(each)
    return kept
