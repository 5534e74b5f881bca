"""Reads a character as separate traits, and applies an edit to one of them."""

import re

from dreamkin_personality.character.definition import Character
from dreamkin_personality.growth.steps import Aspect, Edit

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"”])\s+|(?<=[。！？])|\n+")


def traits(character: Character, aspect: Aspect) -> list[str]:
    """List one aspect of a character as separate traits. In prose, each sentence is a trait."""
    held: str | tuple[str, ...] = getattr(character, aspect)
    return list(filter(None, _BETWEEN_SENTENCES.split(held) if isinstance(held, str) else held))


def fits(character: Character, edit: Edit) -> bool:
    """Whether an edit can still be applied.

    An edit fits while the wording that it started from is still there, letter for letter.
    """
    held = traits(character, edit.aspect)
    return edit.after not in held and (not edit.before or edit.before in held)


def edited(character: Character, edit: Edit) -> Character:
    """Apply an edit to a character. With no `after`, the trait is dropped."""
    held = traits(character, edit.aspect)
    held = (
        [edit.after if each == edit.before else each for each in held] if edit.before else [*held, edit.after]
    )
    if isinstance(getattr(character, edit.aspect), str):
        return character.model_copy(update={edit.aspect.value: _as_prose(held)})
    return character.model_copy(update={edit.aspect.value: tuple(filter(None, held))})


def can_hold(character: Character, edit: Edit) -> bool:
    """Whether a wording would stay one trait. In prose, a second sentence would be another."""
    return is_one_trait(edit.after) or not isinstance(getattr(character, edit.aspect), str)


def is_one_trait(wording: str) -> bool:
    return not any(_BETWEEN_SENTENCES.split(wording)[1:])


def _as_prose(sentences: list[str]) -> str:
    """Join traits into prose. A line break keeps apart two traits that have no full stop between them."""
    return "".join(each + (" " if each[-1] in ".!?" else "\n") for each in sentences if each).strip()
