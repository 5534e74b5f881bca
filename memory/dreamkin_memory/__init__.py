"""What characters have witnessed and remember: the log, the access gate, recall, dreams and erasure."""

from dreamkin_memory.base.errors import DreamkinError

__all__ = ["DreamkinError"]
