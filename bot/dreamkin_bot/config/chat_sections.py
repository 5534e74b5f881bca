"""The settings of access, groups, privacy and safety."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator
from pydantic_settings import NoDecode

from dreamkin_bot.locales.helplines import HELPLINES
from dreamkin_memory import Section


def _accounts(given: object) -> object:
    """A list, or as one types it into the environment: with commas, spaces, brackets or quotes."""
    typed = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    names = re.findall(r"""[^\s,;\[\]"']+""", ":".join(map(str.strip, typed.lower().split(":"))))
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

    members_dms: bool = True
    """Let the members of a place that is switched on talk to the bot by DM too."""


class GroupSettings(Section):
    """How characters behave in groups."""

    exchange_seconds: float = Field(120, ge=0)
    """For how long after a reply the person who was answered can carry on without naming the character."""

    join_in: float = Field(0, ge=0, le=1)
    """The share of other messages that a character answers unasked. `/admin place` sets it for one place."""

    banter_turns: int = Field(2, ge=0, le=20)
    """How many times in a row characters may answer each other."""

    replies_a_minute: int | None = Field(None, ge=1, examples=[20])
    """The most replies in one place. The default is `safety.messages_a_minute`."""

    replies_a_minute_each: int | None = Field(None, ge=1, examples=[10])
    """The most replies to one person there. The default is half of that."""

    hear_bots: bool = False
    """Log what other bots say, and answer them within `banter_turns`."""

    stale_minutes: float = Field(30, gt=0)
    """After downtime, older group messages are logged but not answered. DMs are always answered."""


class PrivacySettings(Section):
    """What people are asked, and how long their words are kept."""

    consent: Literal["ask", "notice"] = "ask"
    """With "ask", nobody is remembered until they agree. With "notice", for a private installation, they are
    told, and remembered unless they say otherwise."""

    keep_days: int | None = Field(None, ge=7, le=36_500, examples=[365])
    """Drop the text of messages older than this, imported ones too, and keep the memories made from them.
    The default is to keep it."""

    export_characters: bool = False
    """Let /export include the files of your own characters, with all their lore. You always get them."""

    contact: str | None = Field(None, max_length=200, examples=["@olive on Telegram"])
    """How to reach you about a problem. /privacy shows it."""

    @property
    def must_ask(self) -> bool:
        return self.consent == "ask"


class SafetySettings(Section):
    """Looking after the people who chat."""

    region: str | None = Field(None, examples=["GB"])
    """Whose crisis line is given: AU, BR, CA, CN, DE, ES, FR, GB, IE, IN, JP, MX, NL, NO, NZ, PT, RU or US. A
    worldwide directory is always given too, and so are the lines for a reader's language, if not English."""

    helpline: str | None = Field(None, max_length=500, examples=["Livslinien, 70 201 201"])
    """A crisis line in your own words, in place of the region's."""

    notices: bool = True
    """Say that this is an AI at the start, daily, and every three hours of talk. Some laws require it."""

    mature: bool = False
    """Allow mature content in age-restricted channels, and in the DMs of those who confirm with /adult."""

    messages_a_minute: int = Field(20, ge=1, le=100_000)
    """A person's messages past this many are logged, but not answered."""

    waking_hours: tuple[int, int] = (9, 21)
    """Check-ins are sent from the first hour until the second, on the person's clock."""

    @field_validator("region")
    @classmethod
    def _is_known(cls, region: str | None) -> str | None:
        code = region and region.upper().replace("UK", "GB")
        if code and code not in HELPLINES:
            raise ValueError(f"choose one of {', '.join(HELPLINES)}, or set helpline instead.")
        return code

    @field_validator("waking_hours")
    @classmethod
    def _is_a_span(cls, hours: tuple[int, int]) -> tuple[int, int]:
        if not 0 <= hours[0] < hours[1] <= 24:
            raise ValueError("give two hours from 0 to 24, the earlier first.")
        return hours
