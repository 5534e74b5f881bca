"""What the core sends to a platform. Each adapter declares which of these it takes."""

from dataclasses import dataclass

from dreamkin_bot.platforms.signatures import File, ShownButton
from dreamkin_memory import Address


@dataclass(frozen=True)
class OutgoingText:
    """A character's words, in chat Markdown, short enough for one message."""

    place: Address
    text: str
    speaker: str
    nonce: str = ""  # the same on every attempt to send it
    avatar: str | bytes | None = None  # the address of a picture, or a PNG
    partial: bool = False  # more is to come; if it is too soon, it is refused with `retry_after`, not delayed
    replaces: str | None = None  # the outside id of a partial one
    answers: str | None = None  # the outside id of a message in a group, to which it is to be tied


@dataclass(frozen=True)
class OutgoingNotice:
    """The program's own words."""

    place: Address
    text: str
    nonce: str = ""


@dataclass(frozen=True)
class OutgoingButtons:
    """A notice with buttons under it."""

    place: Address
    text: str
    buttons: tuple[ShownButton, ...]
    nonce: str = ""


@dataclass(frozen=True)
class OutgoingReaction:
    place: Address
    message: str  # an outside id
    emoji: str


@dataclass(frozen=True)
class OutgoingAudio:
    place: Address
    file: File  # Ogg Opus, which both platforms play
    seconds: float = 0
    waveform: str = ""  # its loudness over time, a byte for each bar, in base 64


@dataclass(frozen=True)
class OutgoingDeletion:
    """Takes back a message that the bot has sent."""

    place: Address
    message: str  # an outside id


Outgoing = (
    OutgoingText | OutgoingNotice | OutgoingButtons | OutgoingReaction | OutgoingAudio | OutgoingDeletion
)
