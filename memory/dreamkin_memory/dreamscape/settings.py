"""The settings of dreams."""

from pydantic import Field

from dreamkin_memory.section import Section


class DreamSettings(Section):
    """Dreams turn finished scenes into memories. A scene ends after 30 minutes of quiet."""

    every_minutes: float = Field(10, gt=0)
    """How often to look for scenes that have ended. Looking makes no model call."""

    tokens: int = Field(3000, ge=200)
    """The most conversation that one call reads. A longer scene is dreamt in parts."""
