"""How much visitors may talk: so often a minute, and so many tokens a day."""

import ipaddress
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from dreamkin_memory.base.errors import StoreError

BUDGET_FILE = "diary-spending.db"  # in the data folder
_CROWD = 10


@dataclass
class Pace:
    """Addresses are held in memory alone, and only the last minute's count."""

    a_minute: int
    _recent: deque[tuple[datetime, str]] = field(default_factory=deque)

    def admits(self, address: str, now: datetime) -> bool:
        while self._recent and self._recent[0][0] <= now - timedelta(minutes=1):
            self._recent.popleft()
        visitor = _household(address)
        theirs = sum(other == visitor for _, other in self._recent)
        if theirs >= self.a_minute or len(self._recent) >= _CROWD * self.a_minute:
            return False
        self._recent.append((now, visitor))
        return True


@dataclass(frozen=True)
class TokenBudget:
    """A file of each day's tokens and nothing else, so that the cap outlasts a restart. These block."""

    file: Path
    daily_tokens: int

    def reserve(self, day: date, tokens: int) -> bool:
        with self._open() as db:
            db.execute("INSERT OR IGNORE INTO days VALUES (?, 0)", (day.isoformat(),))
            taking = "UPDATE days SET tokens = tokens + ? WHERE day = ? AND tokens <= ?"
            return db.execute(taking, (tokens, day.isoformat(), self.daily_tokens - tokens)).rowcount == 1

    def adjust(self, day: date, tokens: int) -> None:
        with self._open() as db:
            db.execute("UPDATE days SET tokens = tokens + ? WHERE day = ?", (tokens, day.isoformat()))

    def spent(self, day: date) -> int:
        if not self.file.exists():
            return 0
        with self._open() as db:
            return int(
                db.execute("SELECT total(tokens) FROM days WHERE day = ?", (day.isoformat(),)).fetchone()[0]
            )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY, tokens INTEGER NOT NULL)")
                yield db
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot use {self.file} ({error}). Check its disk and permissions.") from None


def _household(address: str) -> str:
    """With IPv6, one visitor has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
