"""What happens on a platform, in the core's terms."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from dreamkin_memory import Address, Room, whole_characters

IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp")  # those that a vision model is shown


def private_address(account: Address) -> Address:
    """The place in which the bot and an account talk alone."""
    return Address(account.platform, f"@{account.outside_id}")


@dataclass(frozen=True)
class Venue:
    """A place in a server or group, as the platform sees it now."""

    name: str
    room: Room
    parent: tuple[Address, "Venue"] | None = None  # of a thread or topic
    adult: bool = False  # the platform keeps minors out of it
    hidden: bool = False  # the bot cannot see it, so its name and its room say nothing
    locale: str | None = None  # of the server, as the platform spells it
    proxies: bool = False  # a message may be about to be reposted under another name, to hide its sender's


@dataclass(frozen=True)
class Origin:
    """Who did something, and where. With no venue, a place that is new to the core is that person's DM."""

    account: Address
    name: str
    place: Address
    cast: tuple[str, ...] = ()  # the characters present, where the platform knows; otherwise the place's own
    venue: Venue | None = None
    admin: bool = False  # of the server or group
    roles: frozenset[Address] = frozenset()
    server_roles: tuple[tuple[Address, str], ...] = ()  # all that there are, by name; only with a command
    bot: bool = False
    proxy: bool = False  # they spoke through a proxy, and `name` is that of the player whom they spoke as
    unknown: bool = False  # it came by a webhook, so whose words they are cannot be told
    local: bool = False  # the adapter vouches that they hold this machine, so they have the operator's rights
    invited: bool = False  # the operator has given them a key, so they are let in unless they are blocked
    locale: str | None = None  # of their app, as the platform spells it


class Medium(StrEnum):
    IMAGE = "image"
    VOICE = "voice note"
    STICKER = "sticker"
    GIF = "GIF"
    FILE = "file"
    LOCATION = "location"
    CONTACT = "contact"
    POLL = "poll"
    DICE = "dice"


@dataclass(frozen=True)
class Attachment:
    medium: Medium
    name: str = ""
    mime: str = ""
    size: int | None = None  # in bytes, as the platform gives it
    fetch: Callable[[], Awaitable[bytes | None]] | None = None  # it returns None if the download fails


@dataclass(frozen=True)
class Incoming:
    origin: Origin
    text: str
    said_at: datetime
    outside_id: str | None = None
    attachments: tuple[Attachment, ...] = ()
    replied_to: str | None = None  # an outside id
    summons: bool = False  # it mentions the bot, or replies to it
    aside: bool = False  # it mentions someone else, or replies to them
    replied_speaker: str | None = None  # the name on the bot's message that it replies to
    replaces: str | None = None  # the outside id of its sender's own message, of which it is a repost

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", whole_characters(self.text))


class Gesture(StrEnum):
    """What a reaction to a reply asks for, by the name of the command that does it."""

    RETRY = "retry"
    REMOVE = "remove"


@dataclass(frozen=True)
class Invocation:
    origin: Origin
    command: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    replied_to: str | None = None
    files: tuple[Attachment, ...] = ()  # sent with it, or in the message that it replies to

    def __post_init__(self) -> None:
        whole = {name: whole_characters(value) for name, value in self.arguments.items()}
        object.__setattr__(self, "arguments", whole)
