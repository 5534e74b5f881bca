"""How work is shared between processes, and how an operator watches it."""

from dreamkin_memory.section import Section


class WorkSettings(Section):
    """How replies and dreams are shared between processes."""


class MonitoringSettings(Section):
    """Health, metrics and logs."""
