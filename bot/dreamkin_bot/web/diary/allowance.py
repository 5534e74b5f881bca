"""How much visitors may talk: so often a minute, and so many tokens a day."""

import ipaddress
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from dreamkin_bot.platforms.rate_limit import Limit
from dreamkin_memory import StoreError

BUDGET_FILE = "diary-spending.db"  # in the data folder
_CROWD = 10


def visitor_limits(address: str, a_minute: int) -> dict[str, Limit]:
    """The limits that a visitor's message counts against: their own, and that of all visitors together."""
    return {f"visitor:{_household(address)}": Limit(a_minute, 60), "all": Limit(_CROWD * a_minute, 60)}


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
    """Reduce an address to the visitor behind it. With IPv6, one visitor has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
