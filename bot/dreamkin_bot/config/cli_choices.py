"""The choices that command-line options offer. It imports nothing heavy, so that `--help` is quick."""

from enum import StrEnum


class ProcessRole(StrEnum):
    GATEWAY = "gateway"  # hears, obeys commands and sends; it alone touches a platform
    WORKER = "worker"  # writes replies and dreams
    SCHEDULER = "scheduler"  # finds what has come due


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"
