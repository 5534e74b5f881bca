"""Writes an export as Markdown, in which nobody's words can become markup."""

import re
from collections.abc import Iterator
from itertools import groupby

from dreamkin_bot.transfer.bundle import Bundle, Grown, Inner
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.records import MemoryKind

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#]|^[-+=]|(?<=\d)[.)](?=\s)", re.MULTILINE)
_HEADINGS = {
    MemoryKind.FACT: "Facts",
    MemoryKind.EPISODE: "Episodes",
    MemoryKind.INSIGHT: "Insights",
    MemoryKind.GOAL: "Goals",
    MemoryKind.LESSON: "Lessons",
}


def markdown(bundle: Bundle) -> str:
    return "\n\n".join(_blocks(bundle))


def _blocks(bundle: Bundle) -> Iterator[str]:
    yield f"# Dreamkin: {_plain(bundle.of)}"
    yield f"Exported on {spell_date(bundle.made)}."
    for inner in bundle.minds:
        yield from _mind(inner)
    yield "## Messages"
    for day, lines in groupby(
        filter(lambda line: line.text, bundle.messages), lambda line: spell_date(line.time)
    ):
        yield f"### {day}"
        for line in lines:
            yield f"**{_plain(line.speaker)}**, {line.time:%H:%M}: {_plain(line.text or '')}"
    if bundle.in_groups:
        yield "## Said in groups"
    for said in bundle.in_groups:
        yield f"**{_plain(said.group)}**, {spell_date(said.time)}: {_plain(said.text)}"


def _mind(inner: Inner) -> Iterator[str]:
    yield f"## What {_plain(inner.character)} remembers"
    if inner.summary:
        yield "### The conversation so far"
        yield _plain(inner.summary.text)
    for kind, heading in _HEADINGS.items():
        if chosen := [kept.memory for kept in inner.memories if kept.memory.kind is kind]:
            yield f"### {heading}"
            yield "\n".join(
                f"- {spell_date(memory.said_at)}: {_plain(memory.text)}"
                + (" (no longer so)" if memory.superseded_by else "")
                for memory in chosen
            )
    if told := [
        f"- {spell_date(step.at)}: {_plain(words)}" for step in inner.growth if (words := _tell(step))
    ]:
        yield f"## How {_plain(inner.character)} has grown"
        yield "\n".join(told)


def _tell(step: Grown) -> str | None:
    match step.kind, step.body:
        case "change", {"edit": {"aspect": aspect, "before": before, "after": after}}:
            return f"{aspect}: {after}" + (f" (before: {before})" if before else "")
        case "verdict", {"ruling": ruling}:
            return f"an earlier change was {ruling}"
        case "nudge", {"pull": {"dial": dial, "direction": direction}}:
            return f"a little {'more' if direction == 1 else 'less'} {dial}"
        case "aim", {"aim": aim, "event": event}:
            return f"aim {event}: {aim}"
        case "narrative", {"text": text}:
            return str(text)
    return None  # evidence and bonds are figures, and are in the JSON


def _plain(text: str) -> str:
    lines = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return _MARKUP.sub(r"\\\g<0>", lines).replace("\n", "  \n")
