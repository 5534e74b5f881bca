"""The settings for privacy and for safety."""

from typing import Literal

from pydantic import Field, field_validator

from dreamkin_bot.safeguards.helplines import HELPLINES
from dreamkin_memory.section import Section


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


class SafetySettings(Section):
    """Looking after the people who chat."""

    region: str | None = Field(None, examples=["GB"])
    """Whose crisis line is given: AU, BR, CA, DE, ES, FR, GB, IE, IN, NL, NO, NZ or US. A worldwide directory
    is always given too."""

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
