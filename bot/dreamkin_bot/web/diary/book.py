"""The published rows, put together as each character's diary."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dreamkin_memory import DIARY_INTRODUCTION, DIARY_LINE, DIARY_MEMORY, DIARY_PORTRAIT, DiaryRow


@dataclass(frozen=True)
class DiaryEntry:
    """One memory, or the published lines of one conversation."""

    rows: list[DiaryRow]

    @property
    def day(self) -> str:
        return self.rows[0].day

    @property
    def conversation(self) -> bool:
        return self.rows[0].kind == DIARY_LINE


@dataclass(frozen=True)
class DiaryBook:
    character: int
    name: str
    introduction: str
    portrait: str  # a WebP picture in base64, if one is published
    facets: list[DiaryRow]
    entries: list[DiaryEntry]  # latest first


def group_into_books(rows: Iterable[DiaryRow]) -> dict[int, DiaryBook]:
    by_character: dict[int, list[DiaryRow]] = defaultdict(list)
    for row in rows:
        by_character[row.character].append(row)
    return {character: _book(its_rows) for character, its_rows in by_character.items()}


def _book(rows: list[DiaryRow]) -> DiaryBook:
    entries: dict[tuple[str, int], list[DiaryRow]] = defaultdict(list)
    for row in rows:
        if row.kind in (DIARY_MEMORY, DIARY_LINE):
            entries[row.kind, row.entry].append(row)
    return DiaryBook(
        rows[0].character,
        rows[0].name,
        next((row.text for row in rows if row.kind == DIARY_INTRODUCTION), ""),
        next((row.text for row in rows if row.kind == DIARY_PORTRAIT), ""),
        [
            row
            for row in rows
            if row.kind not in (DIARY_MEMORY, DIARY_LINE, DIARY_INTRODUCTION, DIARY_PORTRAIT)
        ],
        sorted(
            map(DiaryEntry, entries.values()), key=lambda each: (each.day, each.rows[0].entry), reverse=True
        ),
    )
