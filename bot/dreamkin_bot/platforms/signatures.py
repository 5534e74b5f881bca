"""Commands as a platform sees them: how each is offered, and the form in which its answer is shown."""

from dataclasses import dataclass
from enum import Enum, auto

FOR_ANYONE = "!"  # opens the token of a button that anyone may press: the rest is a command, as if typed


class Scope(Enum):
    """Whose menu a command is in. The core checks it again on every use."""

    ANYWHERE = auto()
    DM = auto()
    GROUP = auto()
    ADMIN = auto()


@dataclass(frozen=True)
class Option:
    """Text that may follow a command. Where commands are typed, `name:value` gives it out of order."""

    name: str
    description: str
    choices: tuple[str, ...] = ()  # offered, not enforced: typed text may be anything
    suggested: bool = False  # the command offers completions as one types
    named: bool = False  # where commands are typed, it is given only as `name:value`
    file: bool = False  # it is no text, but a file that is sent with the command
    words: tuple[str, ...] = ()  # are not offered, but mean something when given alone, as choices do


@dataclass(frozen=True)
class Signature:
    name: str  # two words make a subcommand, such as "admin cast"
    description: str
    options: tuple[Option, ...] = ()
    scope: Scope = Scope.ANYWHERE
    public: bool = False  # in a group, everyone may see the answer
    secret: bool = False  # what is typed after it should not stay in a group's view
    on_message: bool = False  # it can be about a message: a reply to it, or on Discord its Apps menu


@dataclass(frozen=True)
class Ask:
    """A longer text that a button asks for before its command runs."""

    option: str  # the argument that the text becomes
    label: str
    draft: str = ""


@dataclass(frozen=True)
class ShownButton:
    """A button as it is shown. Its token means something only to the core, and only from one person."""

    label: str
    token: str
    asks: bool = False


@dataclass(frozen=True)
class File:
    name: str
    data: bytes  # under 10 MiB for all the files of one answer, which is Discord's limit


@dataclass(frozen=True)
class Response:
    """The answer to a command. Plain text, never markup."""

    text: str
    buttons: tuple[ShownButton, ...] = ()
    public: bool = False
    ask: Ask | None = None  # press the same button again, with this text
    files: tuple[File, ...] = ()
