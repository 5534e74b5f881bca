"""A message as a reader of history finds it, before its speaker is known to be anyone."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto


class Side(Enum):
    """Whose turn a message is, in the formats that say."""

    USER = auto()
    ASSISTANT = auto()


@dataclass(frozen=True)
class Entry:
    origin: str  # the file and line, for errors
    outside_id: str  # empty if the format has none
    said_at: datetime  # with the speaker's own offset, where the file gives it
    speaker: str
    text: str
    present: tuple[str, ...] | None = None  # none means every character that the import names
    side: Side | None = None
    nickname: str = ""


@dataclass(frozen=True)
class Skip:
    """Something in a file that is not imported."""

    reason: str
