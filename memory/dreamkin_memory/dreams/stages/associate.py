"""Stage 4. Lets distant memories meet, and keeps a few wonderings, always marked as inferred."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from random import Random

from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.dreams.stages.inference import cited, infer, show
from dreamkin_memory.language.grounding import overlap
from dreamkin_memory.language.structured_output import Lenient
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Form, Memory, MemoryKind
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.prompts import prompt

NEW_MEMORIES = 40  # between one such dream and the next
_MOST = 2
_DISTANT = timedelta(days=7)
_CONFIDENCE = 0.25


class Wondering(Lenient):
    memories: list[int]
    wondering: str


class Association(Lenient):
    wonderings: list[Wondering]


def choose_distant(active: Sequence[Memory], chance: Random) -> list[Memory]:
    """Choose the latest few memories, and a handful from well before them. None if nothing is that old."""
    lived = sorted(
        (each for each in active if each.kind in (MemoryKind.FACT, MemoryKind.EPISODE)),
        key=lambda each: each.said_at,
    )
    latest = lived[-5:]
    distant = [each for each in lived if latest[0].said_at - each.said_at >= _DISTANT]
    return [*chance.sample(distant, min(len(distant), 10)), *latest] if distant else []


def association(mind: Mind, shown: Sequence[Memory], zone: tzinfo) -> Request:
    listed = "\n".join(show(number, memory, zone) for number, memory in enumerate(shown, start=1))
    turns = (Turn("system", prompt("associate.system", name=mind.name, most=_MOST)), Turn("user", listed))
    return Request("dream", turns, max_tokens=400, temperature=0.9, circle=mind.circle)


def wonderings(answer: Association, shown: Sequence[Memory], active: Sequence[Memory]) -> list[NewMemory]:
    earlier = [each.text for each in active if each.form is Form.WONDERING]
    kept = []
    for each in answer.wonderings:
        premises = cited(each.memories, shown)
        thought = infer(each.wondering, premises, shown, Form.WONDERING, _CONFIDENCE)
        dates = [premise.said_at for premise in premises]
        if (
            thought
            and max(dates) - min(dates) >= _DISTANT
            and all(overlap(thought.text, old) < 0.6 for old in earlier)
        ):
            kept.append(thought)
            earlier.append(thought.text)
    return kept[:_MOST]
