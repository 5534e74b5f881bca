"""A message as a reader of history finds it, before its speaker is known to be anyone."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Entry:
    origin: str  # the file and line, for errors
    outside_id: str
    said_at: datetime  # with the speaker's own offset, where the file gives it
    speaker: str
    text: str
    present: tuple[str, ...] | None = None  # none means every character that the import names
