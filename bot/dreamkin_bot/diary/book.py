"""The published rows, put together as each character's diary."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dreamkin_bot.diary.edition import INTRODUCTION, LINE, MEMORY, Row


@dataclass(frozen=True)
class Entry:
    """One memory, or the published lines of one conversation."""

    rows: list[Row]

    @property
    def day(self) -> str:
        return self.rows[0].day

    @property
    def conversation(self) -> bool:
        return self.rows[0].kind == LINE


@dataclass(frozen=True)
class Book:
    character: int
    name: str
    introduction: str
    facets: list[Row]
    entries: list[Entry]  # latest first


def bind(rows: Iterable[Row]) -> dict[int, Book]:
    by_character: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        by_character[row.character].append(row)
    return {character: _book(its_rows) for character, its_rows in by_character.items()}


def _book(rows: list[Row]) -> Book:
    entries: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for row in rows:
        if row.kind in (MEMORY, LINE):
            entries[row.kind, row.entry].append(row)
    return Book(
        rows[0].character,
        rows[0].name,
        next((row.text for row in rows if row.kind == INTRODUCTION), ""),
        [row for row in rows if row.kind not in (MEMORY, LINE, INTRODUCTION)],
        sorted(map(Entry, entries.values()), key=lambda each: (each.day, each.rows[0].entry), reverse=True),
    )
