"""The settings of recall."""

from pydantic import Field

from dreamkin_memory.section import Section


class RecallSettings(Section):
    """What is brought back from the past for a reply."""

    items: int = Field(8, ge=0, le=50)
    """The most memories and old messages that one prompt holds."""

    tokens: int = Field(600, ge=50)
    """Their budget in the prompt."""

    cooldown_days: float = Field(5, ge=1, le=365)
    """How long a character waits before it brings the same thing up again, unless it is asked."""
