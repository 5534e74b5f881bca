"""Where the studio and the diary are served."""

from dreamkin_memory.section import Section


class StudioSettings(Section):
    """The private pages."""


class DiarySettings(Section):
    """The public pages."""
