"""Asks a model, in one call, whether some notes mean what their evidence says. Code cannot know that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from dreamkin_memory.base.errors import InvalidAnswerError
from dreamkin_memory.base.types import ChatModel, Request, Turn
from dreamkin_memory.dreams.batching import Zones
from dreamkin_memory.dreams.stages.consolidate import show_all
from dreamkin_memory.language.structured_output import Lenient, ask_for
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.memories.doubts import DoubtReason
from dreamkin_memory.prompts import prompt


class Judged(Lenient):
    note: int
    verdict: Literal["true", "different", "joke", "guess", "absent", "unclear"]
    evidence: list[int] = Field(default_factory=list)


class SecondLook(Lenient):
    notes: list[Judged]


@dataclass(frozen=True)
class Statement:
    kind: MemoryKind
    text: str
    sources: Sequence[Message | Memory]


@dataclass(frozen=True)
class Finding:
    doubt: DoubtReason | None
    sources: Sequence[Message | Memory] = ()  # that the statement needs, beyond those that it cited


async def look_again(
    model: ChatModel,
    mind: Mind,
    evidence: Sequence[Message | Memory],
    statements: Sequence[Statement],
    zones: Zones,
) -> dict[int, Finding]:
    """Return a finding for the position of each statement that the model judged."""
    if not (statements and model.profile.can_judge):
        return {}
    number = {item.id: at for at, item in enumerate(evidence, start=1)}
    notes = [
        (each.text, sorted(number[source.id] for source in each.sources), each.kind is MemoryKind.EPISODE)
        for each in statements
    ]
    turns = (
        Turn("system", prompt.within(mind.story)("second_look.system", name=mind.name)),
        Turn(
            "user",
            prompt(
                "second_look.user",
                name=mind.name,
                evidence=show_all(evidence, zones, mind.story),
                notes=notes,
            ),
        ),
    )
    request = Request("dream", turns, max_tokens=200 + 100 * len(notes), temperature=0, circle=mind.circle)
    try:
        answer, _ = await ask_for(SecondLook, model, request)
    except InvalidAnswerError:  # what code could confirm stands, and the rest is doubted
        return {}
    return {
        each.note - 1: Finding(
            None if each.verdict == "true" else DoubtReason(each.verdict),
            [evidence[at - 1] for at in each.evidence if 0 < at <= len(evidence)],
        )
        for each in answer.notes
        if 0 < each.note <= len(statements)
    }
