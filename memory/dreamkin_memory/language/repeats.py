"""How often something repeats, and when it next falls."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import count

from dateutil.relativedelta import relativedelta


class Every(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEKDAY = "weekday"  # Monday to Friday
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


_STEPS = {
    Every.DAY: relativedelta(days=1),
    Every.WEEKDAY: relativedelta(days=1),
    Every.WEEK: relativedelta(weeks=1),
    Every.MONTH: relativedelta(months=1),
    Every.YEAR: relativedelta(years=1),
}


@dataclass(frozen=True)
class Repeat:
    every: Every
    count: int = 1  # such as 2, for every other week

    def next_after(self, first: datetime, now: datetime) -> datetime:
        """The first time after `now`, counting from `first` on its own clock.

        So 9:00 stays 9:00 when the clocks change, and the 31st comes back after a short month.
        """
        if self.every is Every.HOUR:
            start, step = first.astimezone(UTC), timedelta(hours=self.count)
            return start + step * max((now - start) // step + 1, 0)
        working = self.every is Every.WEEKDAY
        times = (first + _STEPS[self.every] * turn for turn in count(0, 1 if working else self.count))
        kept = (each.astimezone(UTC) for each in times if each.weekday() < 5 or not working)
        return next(each for each in kept if each > now)
