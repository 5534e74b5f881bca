"""How messages and memories are shown in the answers to commands."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from dreamkin_bot.locales.catalogue import (
    N_,
    _,
    all_of,
    grouped,
    long_date,
    month_and_year,
    ngettext,
    percent,
)
from dreamkin_memory import (
    BeliefHistory,
    Correction,
    Erasure,
    Form,
    ItemKind,
    Memory,
    MemoryKind,
    Message,
    Outcome,
    Provenance,
    Span,
    When,
    clip,
    strength,
    unfading,
)

_SOURCES_SHOWN = 2
_MOST_IN_A_HISTORY = 5
# What the memory package calls things, marked here so that `_` can translate it.
_VOCABULARY = (
    N_("episode"),
    N_("fact"),
    N_("insight"),
    N_("lesson"),
    N_("goal"),
    N_("open goal"),
    N_("done goal"),
    N_("dropped goal"),
)
_PROVENANCE = {
    Provenance.WITNESSED: N_("Witnessed"),
    Provenance.TOLD: N_("Told"),
    Provenance.READ: N_("Read"),
    Provenance.INFERRED: N_("Inferred"),
    Provenance.SEEDED: N_("Given by the author"),
}


def show_item(item: Message | Memory, zone: tzinfo, sources: Sequence[Message] = ()) -> str:
    if isinstance(item, Message):
        return f"• {show_message(item, zone)}"
    marks = [_kind(item), long_date(item.said_at.astimezone(zone)), *_standing(item)]
    if item.outcome is Outcome.OPEN and item.when:
        marks.append(_("due {when}", when=show_when(item.when)))
    lines = [f"• {one_line(item.text, 150)} ({', '.join(marks)})"]
    lines += [
        ("    " + _("from {message}", message=show_message(source, zone)))
        for source in sources[:_SOURCES_SHOWN]
    ]
    if len(sources) > _SOURCES_SHOWN:
        lines.append("    " + _("and {number} more", number=len(sources) - _SOURCES_SHOWN))
    return "\n".join(lines)


def show_message(message: Message, zone: tzinfo) -> str:
    return f"{message.speaker.name}, {long_date(message.local_time(zone))}: “{one_line(message.text, 60)}”"


def show_history(history: BeliefHistory, zone: tzinfo, now: datetime) -> str:
    """The answer to "why do you believe this?"."""
    memory = history.memory
    how = _(_PROVENANCE[memory.provenance])
    origin = _("{how} by {told_by}", how=how, told_by=memory.told_by) if memory.told_by else how
    vigour = (
        _("never fades")
        if unfading(memory)
        else _("strength {strength}", strength=percent(strength(memory, now)))
    )
    lines = [
        show_item(memory, zone),
        _(
            "{origin}; confidence {confidence}; {vigour}; recalled {times}.",
            origin=origin,
            confidence=percent(memory.confidence),
            vigour=vigour,
            times=ngettext("{n} time", "{n} times", memory.recalls),
        ),
    ]
    if memory.when and memory.outcome is not Outcome.OPEN:
        lines.append(
            _("It was due {when}.", when=show_when(memory.when))
            if memory.kind is MemoryKind.GOAL
            else _("Dated {when}.", when=show_when(memory.when))
        )
    sections: list[tuple[str, Sequence[Message | Memory]]] = [
        (_("Drawn from"), history.premises),
        (_("It rests on"), history.sources),
        (_("Before that"), history.earlier),
        (_("It corrects"), history.mistakes),
        (_("Replaced by"), history.later),
        (_("Contradicted by"), history.rivals),
    ]
    for heading, items in sections:
        if items:
            lines += ["", f"{heading}:", *show_some(items, zone, _MOST_IN_A_HISTORY)]
    return "\n".join(lines)


def show_some(items: Sequence[Message | Memory], zone: tzinfo, most: int) -> list[str]:
    more = [_("and {number} more", number=grouped(len(items) - most))] if len(items) > most else []
    return [*(show_item(item, zone) for item in items[:most]), *more]


def one_line(text: str, budget: int) -> str:
    """Shorten a text to one line. A long text loses its middle."""
    return clip(" ".join(text.split()), budget)


def label_of(text: str, length: int = 32) -> str:
    """Shorten a text for a button, by cutting off its end."""
    whole = " ".join(text.split())
    return whole if len(whole) <= length else re.sub(r" \S{0,8}$", "", whole[:length]) + "…"


def _kind(memory: Memory) -> str:
    if memory.standing:
        return _("standing rule")
    if memory.form in (Form.PORTRAIT, Form.WONDERING):
        return _("portrait, inferred") if memory.form is Form.PORTRAIT else _("wondering, inferred")
    kind = f"{memory.outcome} {memory.kind}" if memory.outcome else memory.kind
    return _(kind)


def _standing(memory: Memory) -> list[str]:
    past = _("never true") if memory.corrected is Correction.WRONG else _("no longer believed")
    marks = [(_("pinned"), memory.pinned), (past, memory.superseded_by), (_("archived"), memory.archived)]
    return [mark for mark, applies in marks if applies]


def describe_erasure(erasure: Erasure) -> str:
    """Say how much an erasure takes, as in "2 messages and 1 memory"."""
    lines, memories, doubts, summaries, steps = map(
        erasure.count, (ItemKind.MESSAGE, ItemKind.MEMORY, ItemKind.DOUBT, ItemKind.SUMMARY, ItemKind.TRAIT)
    )
    parts = [
        (lines, ngettext("{n} message", "{n} messages", lines)),
        (memories, ngettext("{n} memory", "{n} memories", memories)),
        (doubts, ngettext("{n} doubted memory", "{n} doubted memories", doubts)),
        (summaries, ngettext("{n} summary", "{n} summaries", summaries)),
        (steps, ngettext("{n} step of growth", "{n} steps of growth", steps)),
    ]
    return all_of(text for number, text in parts if number) or _("nothing")


def show_when(when: When) -> str:
    match when.span:
        case Span.DAY:
            return _("on {day}", day=long_date(when.day))
        case Span.WEEK:
            return _("in the week of {day}", day=long_date(when.day))
        case Span.MONTH:
            return _("in {month}", month=month_and_year(when.day))
    return _("in {year}", year=when.day.year)
