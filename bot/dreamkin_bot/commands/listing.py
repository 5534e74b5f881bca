"""How messages and memories are shown in the answers to commands."""

import logging
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.text import clip, spell_date, tokens
from dreamkin_memory.base.types import MindId
from dreamkin_memory.log.derivation import ItemKind
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome
from dreamkin_memory.memories.beliefs import BeliefHistory
from dreamkin_memory.memories.strength import strength, unfading
from dreamkin_memory.privacy.erasure import Erasure

_SOURCES_SHOWN = 2
_MOST_IN_A_HISTORY = 5

_NOUNS = {
    ItemKind.MESSAGE: ("message", "messages"),
    ItemKind.MEMORY: ("memory", "memories"),
    ItemKind.SUMMARY: ("summary", "summaries"),
    ItemKind.TRAIT: ("step of growth", "steps of growth"),
}

logger = logging.getLogger(__name__)


def show_item(item: Message | Memory, zone: tzinfo, sources: Sequence[Message] = ()) -> str:
    if isinstance(item, Message):
        return f"• {show_message(item, zone)}"
    marks = [_kind(item), spell_date(item.said_at.astimezone(zone)), *_standing(item)]
    if item.outcome is Outcome.OPEN and item.when:
        marks.append(f"due {item.when}")
    lines = [f"• {one_line(item.text, 150)} ({', '.join(marks)})"]
    lines += [f"    from {show_message(source, zone)}" for source in sources[:_SOURCES_SHOWN]]
    if len(sources) > _SOURCES_SHOWN:
        lines.append(f"    and {len(sources) - _SOURCES_SHOWN} more")
    return "\n".join(lines)


def show_message(message: Message, zone: tzinfo) -> str:
    return f"{message.speaker.name}, {spell_date(message.local_time(zone))}: “{one_line(message.text, 60)}”"


def show_history(history: BeliefHistory, zone: tzinfo, now: datetime) -> str:
    """The answer to "why do you believe this?"."""
    memory = history.memory
    origin = f"{memory.provenance} by {memory.told_by}" if memory.told_by else memory.provenance
    vigour = "never fades" if unfading(memory) else f"strength {strength(memory, now):.0%}"
    lines = [
        show_item(memory, zone),
        f"{origin[0].upper()}{origin[1:]}; confidence {memory.confidence:.0%}; {vigour}; "
        f"recalled {count(memory.recalls, 'time')}.",
    ]
    if memory.when and memory.outcome is not Outcome.OPEN:
        lines.append(f"{'It was due' if memory.kind is MemoryKind.GOAL else 'Dated'} {memory.when}.")
    sections: dict[str, Sequence[Message | Memory]] = {
        "Drawn from": history.premises,
        "It rests on": history.sources,
        "Before that": history.earlier,
        "Replaced by": history.later,
        "Contradicted by": history.rivals,
    }
    for heading, items in sections.items():
        if items:
            lines += ["", f"{heading}:", *show_some(items, zone, _MOST_IN_A_HISTORY)]
    return "\n".join(lines)


def show_some(items: Sequence[Message | Memory], zone: tzinfo, most: int) -> list[str]:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return [*(show_item(item, zone) for item in items[:most]), *more]


def one_line(text: str, budget: int) -> str:
    """A long text loses its middle, and no half of a word is left on either side."""
    whole = " ".join(text.split())
    if tokens(whole) <= budget:
        return whole
    head, gap, tail = clip(whole, budget).rpartition(" […] ")
    if whole[len(head)] != " ":
        head = re.sub(r" \S{0,20}$", "", head)
    if whole[-len(tail) - 1] != " ":
        tail = re.sub(r"^\S{0,20} ", "", tail)
    return head + gap + tail


def _kind(memory: Memory) -> str:
    if memory.standing:
        return "standing rule"
    if memory.form in (Form.PORTRAIT, Form.WONDERING):
        return f"{memory.form}, inferred"
    return f"{memory.outcome} {memory.kind}" if memory.outcome else memory.kind


def _standing(memory: Memory) -> list[str]:
    marks = {"pinned": memory.pinned, "no longer believed": memory.superseded_by, "archived": memory.archived}
    return [mark for mark, applies in marks.items() if applies]


def drop_vectors(installation: Installation, minds: Iterable[MindId]) -> None:
    """Call this off the event loop, once the erasure is committed. That stands if the embedder is down."""
    for mind in minds:
        try:
            installation.index.after_erasure([mind])
        except ModelError as error:
            logger.warning("Erased vectors stay until their mind is next searched. %s", error)


def describe_erasure(erasure: Erasure) -> str:
    parts = [count(number, *nouns) for kind, nouns in _NOUNS.items() if (number := erasure.count(kind))]
    *others, last = parts or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last
