"""The choices that command-line options offer. It imports nothing heavy, so that `--help` is quick."""

from enum import StrEnum

from dreamkin_bot.config.caller import for_caller


class ProcessRole(StrEnum):
    GATEWAY = "gateway"  # hears, obeys commands and sends; it alone touches a platform
    WORKER = "worker"  # writes replies and dreams
    SCHEDULER = "scheduler"  # finds what has come due


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"


def either_date_order() -> str:
    return for_caller("--dates day-first or --dates month-first", 'dates="day-first" or dates="month-first"')
