"""Judges whether a new lesson repeats, opposes or adds to each earlier one."""

import logging
from collections.abc import Mapping, Sequence
from enum import StrEnum

from pydantic import BaseModel

from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.types import ChatModel, CircleId, ItemId, Request, Turn
from dreamkin_memory.language.rarity import EVERYDAY, Language, split
from dreamkin_memory.language.rules import has_phrase
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.log.records import Memory
from dreamkin_memory.prompts import prompt

logger = logging.getLogger(__name__)

_MOST_COMPARED = 40
_SAME = 0.8  # cosines, for two lessons that say much the same and for two on one matter
_RELATED = 0.5


class Bearing(StrEnum):
    REPEATS = "repeats"
    OPPOSES = "opposes"
    ADDS = "adds"


class Comparison(BaseModel):
    number: int
    bearing: Bearing


class LessonComparison(BaseModel):
    lessons: list[Comparison]


async def judge_lesson(
    model: ChatModel, circle: CircleId, text: str, earlier: Sequence[Memory], cosines: Mapping[ItemId, float]
) -> dict[ItemId, Bearing]:
    """Say how a lesson bears on each earlier one, nearest first. Where no model answers, it is a guess."""
    earlier = sorted(earlier, key=lambda old: -cosines.get(old.id, 0))
    bearings = {old.id: guess_bearing(text, old.text, cosines.get(old.id, 0)) for old in earlier}
    asked = [old for old in earlier if _keys(old.text) != _keys(text)][:_MOST_COMPARED]
    if not (asked and model.profile.can_judge):
        return bearings
    turns = (
        Turn("system", prompt("lesson.system")),
        Turn("user", prompt("lesson.user", new=text, earlier=[old.text for old in asked])),
    )
    request = Request("review", turns, max_tokens=100 + 20 * len(asked), temperature=0, circle=circle)
    try:
        answer, _ = await ask_for(LessonComparison, model, request)
    except ModelError as error:
        logger.warning("A lesson was compared with the earlier ones by its words alone. %s", error)
        return bearings
    if not answer.lessons:
        return bearings
    judged = {each.number: each.bearing for each in answer.lessons}
    return bearings | {old.id: judged.get(number, Bearing.ADDS) for number, old in enumerate(asked, start=1)}


def guess_bearing(new: str, old: str, cosine: float) -> Bearing:
    """Compare two lessons with no model. One word for another, as "long" for "short", is a change of mind."""
    one, other = _keys(new), _keys(old)
    if one == other:
        return Bearing.REPEATS
    if len(one) == len(other) > 1 and sum(a != b for a, b in zip(one, other, strict=True)) == 1:
        return Bearing.OPPOSES if cosine >= _RELATED else Bearing.ADDS
    language = Language.of([new, old])
    first, second = (
        {language.stem(key) for key in keys if language.zipf(key) < EVERYDAY and not _forbids(key)}
        for keys in (one, other)
    )
    if cosine < _SAME and len(first & second) <= len(first | second) / 2:
        return Bearing.ADDS
    return Bearing.REPEATS if _forbids(new) == _forbids(old) else Bearing.OPPOSES


def _forbids(text: str) -> bool:
    return has_phrase(text, "forbidding")


def _keys(text: str) -> list[str]:
    return [word.key for word in split(text)]
