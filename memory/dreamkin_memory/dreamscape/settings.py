"""The settings of dreams."""

from pydantic import Field

from dreamkin_memory.section import Section


class DreamSettings(Section):
    """Dreams turn finished scenes into memories. A scene ends after 30 minutes of quiet."""

    every_minutes: float = Field(10, gt=0)
    """How often to look for scenes that have ended. Looking makes no model call."""

    tokens: int = Field(3000, ge=200)
    """The most conversation that one call reads. A longer scene is dreamt in parts."""

    gather_hours: float = Field(36, ge=0)
    """After a dream, short scenes wait up to this long to share a call. Recall finds them meanwhile."""

    long_import: int = Field(500, ge=0)
    """More imported messages than this are dreamt only once you have seen the cost and agreed."""

    most_memories: int = Field(800, ge=10)
    """The active memories that one mind keeps. Past that, the weakest are merged or archived."""

    blur: bool = True
    """Whether faded memories come back vaguely: first without who said it, and then as a gist."""
