"""What `setup` and `doctor` find when they test a part of an installation."""

from dataclasses import dataclass
from enum import StrEnum


class Grade(StrEnum):
    FINE = "ok"
    WARNING = "warning"  # it works, but less well than it could
    FAULT = "fault"


@dataclass(frozen=True)
class Finding:
    grade: Grade
    text: str  # what is so and, unless that is fine, what to do


def fine(text: str) -> Finding:
    return Finding(Grade.FINE, text)


def warning(text: str) -> Finding:
    return Finding(Grade.WARNING, text)


def fault(text: object) -> Finding:
    return Finding(Grade.FAULT, str(text))
