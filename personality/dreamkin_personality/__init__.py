"""Who the characters are."""

from dreamkin_personality.character.definition import Character

__all__ = ["Character"]
