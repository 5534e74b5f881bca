"""How long failed work waits before it is tried again."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Patience:
    first: timedelta
    longest: timedelta

    def wait(self, failures: int) -> timedelta:
        """The wait doubles with each failure in a row."""
        return min(self.first * (1 << min(failures - 1, 20)), self.longest)


CONNECTIONS = Patience(timedelta(seconds=1), timedelta(minutes=5))
REPLIES = Patience(timedelta(seconds=10), timedelta(minutes=10))
DREAMS = Patience(timedelta(minutes=15), timedelta(days=7))
