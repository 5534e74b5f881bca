"""The settings of access and of groups."""

from dreamkin_memory.section import Section


class AccessSettings(Section):
    """Who may use the bot."""


class GroupSettings(Section):
    """How characters behave in groups."""
