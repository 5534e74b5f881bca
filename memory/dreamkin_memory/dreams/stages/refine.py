"""Stage 5. Distils often recalled memories into insights, and keeps a short portrait of the person."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from pydantic import Field

from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.dreams.stages.inference import cited, infer, show
from dreamkin_memory.dreams.stages.second_look import Statement
from dreamkin_memory.language.grounding import bare, draws_on, inventions, lenders, overlap, sentences
from dreamkin_memory.language.structured_output import Lenient
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import PORTRAIT_TOKENS, Form, Memory, MemoryKind, Provenance
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.memories.strength import strength
from dreamkin_memory.prompts import prompt

NEW_MEMORIES = 15  # between one reflection and the next, unless the portrait is missing or out of date
FEWEST_FACTS = 3
OFTEN = 3  # recalls
_MOST = 3


class Insight(Lenient):
    memories: list[int]
    insight: str
    updates: int | None = None


class Reflection(Lenient):
    portrait: str
    insights: list[Insight] = Field(default_factory=list)


@dataclass(frozen=True)
class Thought:
    new_memory: NewMemory
    replaces: Memory | None = None


def choose_weightiest(active: Sequence[Memory], name: str, now: datetime) -> list[Memory]:
    """Choose the weightiest facts about others, what is often recalled, and the latest insights."""
    facts = [each for each in active if each.kind is MemoryKind.FACT and each.about != name]
    if len(facts) < FEWEST_FACTS:
        return []
    facts.sort(key=lambda each: (each.pinned, each.significance * strength(each, now)), reverse=True)
    often = [
        each
        for each in active
        if each.recalls >= OFTEN and each.kind in (MemoryKind.FACT, MemoryKind.EPISODE)
    ]
    often.sort(key=lambda each: each.recalls, reverse=True)
    return list(dict.fromkeys([*facts[:25], *often[:12], *_insights(active)[-10:]]))


def reflection(mind: Mind, person: str | None, shown: Sequence[Memory], zone: tzinfo) -> Request:
    listed = [
        show(
            number,
            each,
            zone,
            "insight" if each.kind is MemoryKind.INSIGHT else "often recalled" * (each.recalls >= OFTEN),
        )
        for number, each in enumerate(shown, start=1)
    ]
    turns = (
        Turn("system", prompt("refine.system", name=mind.name, person=person, most=_MOST)),
        Turn("user", "\n".join(listed)),
    )
    return Request("dream", turns, max_tokens=700, temperature=0.3, circle=mind.circle)


def unconfirmed(answer: Reflection, shown: Sequence[Memory]) -> list[Statement]:
    """List the sentences whose words are not all in their memories, which may only be a translation."""
    told = [(each.insight, cited(each.memories, shown)) for each in answer.insights[:_MOST]]
    told += [(sentence, list(shown)) for sentence in sentences(answer.portrait)]
    return [
        Statement(MemoryKind.INSIGHT, text, premises)
        for text, premises in told
        if premises and not _confirmed(text, premises)
    ]


def _confirmed(text: str, premises: Sequence[Memory]) -> bool:
    known, names = " ".join(each.text for each in premises), " ".join(each.about or "" for each in premises)
    return draws_on(text, known, besides=names) and not inventions(text, known)


def thoughts(
    answer: Reflection, shown: Sequence[Memory], active: Sequence[Memory], vouched: Collection[str] = ()
) -> list[Thought]:
    """Keep the sound insights and portrait in a model's answer.

    `vouched` are the sentences that a second look found true. An insight that is like one already held
    updates it, whether or not the model saw that.
    """
    kept: list[Thought] = []
    for each in answer.insights[:_MOST]:
        premises = [memory for memory in cited(each.memories, shown) if memory.kind is not MemoryKind.INSIGHT]
        insight = infer(
            each.insight, premises, shown, Form.PLAIN, confidence=0.6, vouched=each.insight in vouched
        )
        if insight is None or all(premise.recalls < OFTEN for premise in premises):
            continue
        alike = [old for old in _insights(active) if overlap(old.text, insight.text) >= 0.4]
        old = next(iter(_insights(cited([each.updates or 0], shown)) + alike), None)
        doubled = any(
            overlap(other.new_memory.text, insight.text) >= 0.4 or (old and old == other.replaces)
            for other in kept
        )
        if not doubled and not (old and bare(old.text) == bare(insight.text)):
            kept.append(Thought(insight, old))
    return [*kept, *portrait(answer.portrait, shown, active, vouched)]


def sketch(shown: Sequence[Memory]) -> str:
    """A portrait with no model: the few weightiest facts, as they stand."""
    return " ".join(each.text for each in shown[:FEWEST_FACTS])


def portrait(
    text: str, shown: Sequence[Memory], active: Sequence[Memory], vouched: Collection[str] = ()
) -> list[Thought]:
    """Make a memory of a portrait, without any sentence that neither code nor a second look bears out."""
    kept, names = "", " ".join(each.about or "" for each in shown)
    for sentence in sentences(text):
        if (sentence in vouched or _confirmed(sentence, shown)) and tokens(
            kept + sentence
        ) <= PORTRAIT_TOKENS:
            kept = f"{kept} {sentence}".strip()
    reworded = any(sentence in kept for sentence in vouched)  # so its words cannot show where it came from
    premises = [each for each in shown if reworded or draws_on(kept, each.text, besides=names)]
    old = next((each for each in active if each.form is Form.PORTRAIT), None)
    if not premises or (old and old.text == kept):
        return []
    context = lenders(kept, " ".join(each.text for each in premises), shown)
    drawn = NewMemory(
        MemoryKind.INSIGHT, kept, premises, Provenance.INFERRED, 0.7, 0.8, context=context, form=Form.PORTRAIT
    )
    return [Thought(drawn, old)]


def _insights(memories: Sequence[Memory]) -> list[Memory]:
    return [each for each in memories if each.kind is MemoryKind.INSIGHT and each.form is Form.PLAIN]
