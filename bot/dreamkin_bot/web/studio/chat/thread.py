"""Lays out a stretch of talk in order: days, lines, notices, and the dreams between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Literal

from dreamkin_bot.web.studio.chat.talk import Notice
from dreamkin_bot.web.studio.context import MindView
from dreamkin_memory import (
    ItemId,
    Message,
    Mind,
    Place,
    dream_at,
    dream_times,
    find_place,
    history_address,
    inner_gate,
    latest_messages,
    minds_in_circle,
)

PAGE = 40
_MOST_SHOWN = 1000  # since a page was opened
_DREAMS = 3


@dataclass(frozen=True)
class Entry:
    kind: Literal["line", "notice", "dream"]
    at: datetime
    what: object
    newest: bool = False  # of the dreams: the doubts that are still open are shown with it


def latest_lines(view: MindView, place: Place, since: int | None) -> list[Message]:
    """Read the last page, or all from the line with which an open page began."""
    limit = PAGE
    while True:
        lines = _backwards(view, place, limit)
        if since is None or len(lines) < limit or lines[-1].id <= since or limit >= _MOST_SHOWN:
            return [line for line in reversed(lines) if line.id >= (since or 0)]
        limit *= 5


def earlier_lines(view: MindView, place: Place, before: int, limit: int) -> list[Message]:
    """Read backwards from a line, and on into the history that was imported."""
    db, gate = view.db, view.gate
    lines = _backwards(view, place, limit, ItemId(before - 1)) if before > 1 else []
    imported = find_place(db, history_address(place))
    if imported and not place.story and len(lines) < limit:
        lines += latest_messages(db, gate, limit - len(lines), place=imported.id, by_time=True)
    return lines


def minds_behind(view: MindView) -> list[Mind]:
    """List the minds whose lines a page shows. A player was in every scene of their story."""
    story = view.mind.story
    return (
        [each for each in minds_in_circle(view.db, view.circle.id) if each.story == story]
        if story
        else [view.mind]
    )


def _backwards(view: MindView, place: Place, limit: int, through: ItemId | None = None) -> list[Message]:
    here = None if place.story else place.id  # a story goes on from wherever it was last played
    lines = {
        line.id: line
        for mind in minds_behind(view)
        for line in latest_messages(view.db, inner_gate(mind), limit, place=here, through=through)
    }
    return [lines[each] for each in sorted(lines, reverse=True)[:limit]]


def dreams_after(view: MindView, lines: Sequence[Message]) -> list[Entry]:
    times = dream_times(view.db, view.gate)
    return [
        Entry("dream", at, dream_at(view.db, view.gate, times, number), newest=number == 0)
        for number, at in enumerate(times[:_DREAMS])
        if (at >= lines[0].said_at if lines else number == 0)
    ]


def by_day(
    lines: Sequence[Message], zone: tzinfo, notices: Iterable[Notice] = (), dreams: Sequence[Entry] = ()
) -> list[list[Entry]]:
    entries, waiting = [], sorted(dreams, key=lambda each: each.at)
    for line in lines:
        while waiting and waiting[0].at < line.said_at:
            entries.append(waiting.pop(0))
        entries.append(Entry("line", line.said_at, line))
        entries += [Entry("notice", line.said_at, each.text) for each in notices if each.after == line.id]
    days = groupby([*entries, *waiting], lambda each: each.at.astimezone(zone).date())
    return [list(day) for _, day in days]
