"""The public database: one SQLite file of published rows, which is only ever replaced whole.

A file that is changed in place keeps old text in its free pages and its journal. One that is built afresh
in memory holds the rows that it was given and no other byte.
"""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path

from dreamkin_memory.base.errors import StoreError

DIARY_FOLDER = "diary"  # in the data folder
DIARY_INTRODUCTION = "introduction"
DIARY_PORTRAIT = "portrait"  # its text is a WebP picture, in base64
DIARY_MEMORY = "memory"
DIARY_LINE = "line"

_FILE = "diary.db"
_FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {_FORMAT};
CREATE TABLE published (
    character INTEGER NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
    entry INTEGER NOT NULL, day TEXT NOT NULL, speaker TEXT NOT NULL, own INTEGER NOT NULL
);
"""


@dataclass(frozen=True)
class DiaryRow:
    character: int
    name: str  # the character's
    kind: str  # one of those above, or a kind of facet
    text: str
    entry: int = 0  # the lines of one conversation share it
    day: str = ""  # as ISO 8601
    speaker: str = ""
    own: bool = False  # the character said it


def read_diary(folder: Path) -> list[DiaryRow]:
    """Read the public database. With no file, nothing is published."""
    try:
        content = (folder / _FILE).read_bytes()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StoreError(f"Cannot read {folder / _FILE}: {error.strerror}. Check its permissions.") from None
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            if content:
                db.deserialize(content)
            if db.execute("PRAGMA user_version").fetchone() != (_FORMAT,):
                raise sqlite3.DatabaseError("it is not in this release's format")
            return [DiaryRow(*row) for row in db.execute("SELECT * FROM published ORDER BY rowid")]
    except sqlite3.DatabaseError as error:
        raise StoreError(
            f"Cannot read {folder / _FILE} ({error}). Start `dreamkin studio`, which writes it again."
        ) from None


def write_diary(folder: Path, rows: Sequence[DiaryRow]) -> None:
    """Replace the public database.

    Writers must take turns. If this fails for want of room, the old file is gone all the same.
    """
    file, draft = folder / _FILE, folder / f".{_FILE}.part"
    if not rows:
        remove_diary(folder)
        return
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(_SCHEMA)
        db.executemany("INSERT INTO published VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(astuple, rows))
        db.commit()
        content = db.serialize()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError:
        remove_diary(folder)
        raise
    _sync_folder(folder)


def remove_diary(folder: Path) -> None:
    if folder.is_dir():
        discard_draft(folder)
        (folder / _FILE).unlink(missing_ok=True)
        _sync_folder(folder)


def discard_draft(folder: Path) -> None:
    """Remove a half-written public database. A writer that crashed may have left one."""
    (folder / f".{_FILE}.part").unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Flush the folder to disk, or a power cut could bring the old file back. Windows has no such call."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
