"""Finds all that belongs to a topic which a person wants forgotten, the lines that only say "he" included."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import accumulate, groupby

from pydantic import BaseModel
from sqlalchemy import Connection

from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.text import clip, tokens
from dreamkin_memory.base.types import ChatModel, ItemId, Request, Turn
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.rarity import FILLER, Language, Vocabulary, is_unspaced, split
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message
from dreamkin_memory.log.story_entries import worded_entries
from dreamkin_memory.memories.doubts import Doubt, doubts_of
from dreamkin_memory.privacy.erasure import preview_erasure
from dreamkin_memory.privacy.rights import Rights, minds_here, roots_of
from dreamkin_memory.prompts import prompt

logger = logging.getLogger(__name__)

Item = Message | Memory | Doubt

_BEFORE, _AFTER = 4, 12  # lines around a find, in its scene, that the model reads
_CLOSE = 4  # lines on either side of a find, which are offered where no model has read them
_ITEM_TOKENS = 300
_PAGE_TOKENS = 2500
_MOST_PAGES = 12
_PAGES_AT_ONCE = 3
_KNOWN = 5  # lines that name the topic, shown on every page


class OnTopic(BaseModel):
    items: list[int]


@dataclass(frozen=True)
class Topic:
    """What has been found of a topic."""

    named: Sequence[Item]  # these have its words
    meant: Sequence[Item]  # these are about it all the same
    to_read: Sequence[Item]  # these may be, likeliest passages first
    close: Sequence[Message]  # a person's lines next to the finds, that no model has judged


def survey_topic(
    db: Connection, rights: Rights, topic: str, *, alike: Sequence[Memory], recalled: Iterable[ItemId]
) -> Topic:
    """Find a topic with no model. `alike` are memories that say much the same; `recalled` may bear on it."""
    gates = [inner_gate(mind) for mind in minds_here(db, rights)]
    held = {each.id: each for gate in gates for each in gate.memories(db)}
    lines = sorted(
        {each.id: each for gate in gates for each in gate.messages(db)}.values(),
        key=lambda line: (line.scene, line.said_at, line.id),
    )
    names = _Naming(topic, Language.of(line.text[:1000] for line in lines[-200:]))
    doubts = [each for gate in gates for each in doubts_of(db, gate)]
    everything: list[Item] = [*held.values(), *doubts, *lines, *worded_entries(db, rights.place)]
    named = [each for each in everything if names(each.text)]
    told = [each.id for each in (*named, *alike) if isinstance(each, Memory) and _is_belief(each)]
    behind = [
        line.id for gate in gates for said in gate.sources(db, told, context=True).values() for line in said
    ]
    found = [*(each.id for each in named), *behind]
    cited = [item for each in named if isinstance(each, Doubt) for item in each.cited]
    likely = [*found, *cited, *(each.id for each in alike), *recalled]
    to_read: list[Item] = [held[item] for item in dict.fromkeys(likely) if item in held]
    to_read += [*_around(lines, likely, _BEFORE, _AFTER), *doubts]
    if all(size <= _PAGE_TOKENS for size in accumulate(tokens(line.text) for line in lines)):
        to_read = everything
    close = [line for line in _around(lines, found, _CLOSE, _CLOSE) if line.speaker.character is None]
    taken = set(found)
    return Topic(named, alike, to_read, [line for line in close if line.id not in taken])


async def judge_topic(model: ChatModel, rights: Rights, topic: str, found: Topic, zone: tzinfo) -> Topic:
    """Have a model read around what was found. What it cannot read is left as it was found."""
    pages = list(_pages(found.to_read))[:_MOST_PAGES] if model.profile.can_judge else []
    known, turn = [each.text for each in found.named[:_KNOWN]], asyncio.Semaphore(_PAGES_AT_ONCE)

    async def read(page: Sequence[Item]) -> list[Item] | None:
        user = prompt("topic.user", topic=topic, known=known, passages=_passages(page, zone))
        request = Request(
            "review",
            (Turn("system", prompt("topic.system")), Turn("user", user)),
            max_tokens=100 + 4 * len(page),
            temperature=0,
            circle=rights.place.circle.id,
            person=rights.person,
        )
        try:
            async with turn:
                answer, _ = await ask_for(OnTopic, model, request)
        except ModelError as error:
            logger.warning("Part of a topic was looked for by its words alone. %s", error)
            return None
        return [each for number, each in enumerate(page, start=1) if number in answer.items]

    answers = await asyncio.gather(*map(read, pages))
    meant = [each for answer in answers for each in answer or ()]
    if found.named and not meant:  # a model that misses even the lines that name it has judged nothing
        return found
    judged = {
        each.id for page, answer in zip(pages, answers, strict=True) if answer is not None for each in page
    }
    return replace(
        found,
        meant=[*meant, *(each for each in found.meant if each.id not in judged)],
        close=[line for line in found.close if line.id not in judged],
    )


def choose_for_topic(db: Connection, rights: Rights, topic: str, found: Topic) -> list[Item]:
    """Choose what to erase so that a topic goes, and as little else as can be.

    A reply, an episode or a portrait that only mentions it is chosen last: if it would not go, be blanked or
    be mended with the rest.
    """
    everything = list(dict.fromkeys([*found.named, *found.meant]))
    chosen = [
        each
        for each in everything
        if _is_belief(each)
        or isinstance(each, Doubt)
        or (isinstance(each, Message) and not each.speaker.character)
    ]
    erasure = preview_erasure(db, [root for each in chosen for root in roots_of(db, rights, each)])
    names = _Naming(topic, Language.of(each.text for each in everything[:200]))
    named, meant, taken = set(found.named), set(found.meant), set(chosen)

    def is_settled(item: Item) -> bool:
        if item.id in erasure.blanked:
            return item not in meant and not names(erasure.blanked[item.id])
        return item.id in erasure.kinds or (
            isinstance(item, Memory) and item.form is Form.PORTRAIT and item not in named
        )

    return [*chosen, *(each for each in everything if each not in taken and not is_settled(each))]


class _Naming:
    """Tells whether a text has every telling word of a topic, in any form."""

    def __init__(self, topic: str, language: Language) -> None:
        keys = {word.key for word in split(topic)}
        self._wanted = {key for key in keys if language.zipf(key) < FILLER} or keys
        self._vocabulary = Vocabulary(self._wanted, language)
        self._typed = topic if is_unspaced(topic) or not keys else None

    def __call__(self, text: str) -> bool:
        if self._typed and self._typed in text:
            return True
        found = {key for word in split(text) for key in self._vocabulary.forms_of(word.key)}
        return bool(found) and found == self._wanted


def _is_belief(item: Item) -> bool:
    return isinstance(item, Memory) and item.kind not in (MemoryKind.EPISODE, MemoryKind.INSIGHT)


def _around(lines: Sequence[Message], finds: Collection[ItemId], before: int, after: int) -> list[Message]:
    """The lines near each find in its scene. Scenes come in the order of their first finds."""
    place = {line.id: at for at, line in enumerate(lines)}
    near = {
        line.id: line
        for at in (place[item] for item in finds if item in place)
        for line in lines[max(at - before, 0) : at + after + 1]
        if line.scene == lines[at].scene
    }
    rank = {scene: number for number, scene in enumerate(dict.fromkeys(line.scene for line in near.values()))}
    return sorted(near.values(), key=lambda line: (rank[line.scene], place[line.id]))


def _pages(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Each page begins with the last lines of the one before, so that a "he" there can be understood."""
    page: list[Item] = []
    size = 0
    for item in items:
        if size > _PAGE_TOKENS:
            yield page
            page, size = page[-_BEFORE:], 0
        page.append(item)
        size += min(tokens(item.text), _ITEM_TOKENS) + 6
    if page:
        yield page


def _passages(page: Sequence[Item], zone: tzinfo) -> list[tuple[object, list[tuple[int, str, str]]]]:
    passages: list[tuple[object, list[tuple[int, str, str]]]] = []
    for _, run in groupby(enumerate(page, start=1), lambda each: getattr(each[1], "scene", None)):
        items = list(run)
        listed = [
            (number, each.speaker.name if isinstance(each, Message) else "", clip(each.text, _ITEM_TOKENS))
            for number, each in items
        ]
        first = items[0][1]
        passages.append((first.local_time(zone).date() if isinstance(first, Message) else None, listed))
    return passages
