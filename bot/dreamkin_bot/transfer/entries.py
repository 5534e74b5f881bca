"""A message as a reader of history finds it, before its speaker is known to be anyone."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from enum import Enum, StrEnum, auto

from dreamkin_bot.config.cli_choices import DateOrder

GUESSED = "~"  # opens the id of a message whose day and month may be the wrong way round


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
    readings: tuple[datetime, ...] = ()  # all that its date could mean, where a format does not say which
    guessed: bool = False  # nothing settles which it does
    written: str = ""  # its text before a reader cleaned it, so that its id stays what it always was
    expired: bool = False  # its text is gone, but what was made from it is not

    @property
    def utc_offset(self) -> int | None:
        offset = self.said_at.utcoffset()
        return int(offset.total_seconds() // 60) if offset else None


def dated_id(time: datetime, made_up: str) -> str:
    """An id that was made up for a message, as it would be at this time."""
    return f"{time:%y%m%d%H%M%S}-{made_up.partition('-')[2]}"


class Skip(StrEnum):
    """Why something in a file is not imported."""

    NOTICE = "the app's own notices"
    MEDIA = "media with no text"
    MEDIA_OR_DELETED = "media with no text, or deleted"
    EMPTY = "empty"
    PRIVATE = "marked as not to be remembered"
    OTHER_CHAT = "in other chats"
    IN_GROUP = "said in groups, which are exported by themselves"
    REPLACED = "replaced by an edit or another try"
    HIDDEN = "hidden, or a tool's work, or reasoning"
    UNDATED = "before the first date"


@dataclass(frozen=True)
class Options:
    zone: tzinfo  # of the times that name none
    dates: DateOrder | None = None
    chat: str | None = None  # which one, of a file that holds several
