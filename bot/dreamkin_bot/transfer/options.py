"""What a reader of history must be told, because files do not say it."""

from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"


@dataclass(frozen=True)
class Options:
    zone: tzinfo  # of the times that name none
    dates: DateOrder | None = None
    chat: str | None = None  # which one, of a file that holds several
