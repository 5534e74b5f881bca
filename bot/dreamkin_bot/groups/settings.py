"""The settings of access and of groups."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from dreamkin_memory.section import Section


def _accounts(given: object) -> object:
    """A list, or as one types it into the environment: with commas, spaces, brackets or quotes."""
    typed = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    names = re.findall(r"""[^\s,;\[\]"']+""", re.sub(r"\s*:\s*", ":", typed.lower()))
    for name in names:
        if not re.fullmatch(r"(discord|telegram):[0-9]+", name):
            raise ValueError(f"{name} is not an account. Write discord:ID or telegram:ID, with the number.")
    return tuple(names)


Accounts = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_accounts)]


class AccessSettings(Section):
    """Who may use the bot. Anyone else who writes to it is told their id, and costs nothing."""

    operators: Accounts = Field((), examples=[["discord:123", "telegram:456"]])
    """Your own accounts. An operator may enable places, allow people and inspect any mind."""

    allowed: Accounts = Field((), examples=[["telegram:789"]])
    """Other accounts that may talk to the bot, and enable it in groups of which they are admins.
    `/admin allow` does the same from a chat."""

    everyone: bool = False
    """Allow anyone who is not blocked. Strangers can then spend your money."""


class GroupSettings(Section):
    """How characters behave in groups."""

    exchange_seconds: float = Field(120, ge=0)
    """For how long after a reply the person who was answered can carry on without naming the character."""

    join_in: float = Field(0, ge=0, le=1)
    """The share of other messages that a character answers unasked. `/admin place` sets it for one place."""

    banter_turns: int = Field(2, ge=0, le=20)
    """How many times in a row characters may answer each other."""

    hear_bots: bool = False
    """Log what other bots say, and answer them within `banter_turns`."""

    stale_minutes: float = Field(30, gt=0)
    """After downtime, older group messages are logged but not answered. DMs are always answered."""
