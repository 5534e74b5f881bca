"""The parts in a story that no author wrote: the narrator, and the dice."""

from collections.abc import Sequence

from dreamkin_memory import Mind

NARRATOR = "Narrator"  # a character with no file, whose mind witnesses what it is in the cast for
DICE = "Dice"  # the speaker of each roll. No player may take the name, so no roll can be typed


def narrator_among(cast: Sequence[Mind]) -> Mind | None:
    return next((mind for mind in cast if mind.story and mind.name == NARRATOR), None)
