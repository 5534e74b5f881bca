"""The settings of growth."""

from dreamkin_memory.section import Section


class GrowthSettings(Section):
    """How characters change."""
