"""Who the characters are."""

from dreamkin_personality.character import Character

__all__ = ["Character"]
