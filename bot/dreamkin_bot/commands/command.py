"""The one way to declare a chat command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo

from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Signature
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import Person
from dreamkin_memory.places import Place


@dataclass(frozen=True)
class Call:
    """One use of a command."""

    installation: Installation
    person: Person
    place: Place
    cast: list[Mind]
    zone: tzinfo
    arguments: Mapping[str, str]


@dataclass(frozen=True)
class Command:
    signature: Signature
    run: Callable[[Call], str]  # called off the event loop, so it may block
