"""Follows a mind's dials through its steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dreamkin_personality.dials import Dial, Dials
from dreamkin_personality.growth.steps import Body, Change, Nudge, Step
from dreamkin_personality.settings import GrowthSettings

_BAND_SHIFT = 10


@dataclass(frozen=True)
class Reading:
    step: Step[Body]
    dial: Dial
    level: int
    centre: int  # of its band


def follow_dials(authored: Dials, steps: Iterable[Step[Body]], settings: GrowthSettings) -> Iterator[Reading]:
    """One reading for each step that pulls at a dial. Changes that are not in force must be left out."""
    levels = {dial: authored[dial] for dial in Dial}
    centres = dict(levels)
    nudged = set()
    for step in steps:
        if not isinstance(step.body, Change | Nudge) or not step.body.pull:
            continue
        dial, direction = step.body.pull.dial, step.body.pull.direction
        if isinstance(step.body, Change):
            centres[dial] = min(max(centres[dial] + direction * _BAND_SHIFT, 0), 100)
        elif (step.mind, step.tick, dial) not in nudged:
            nudged.add((step.mind, step.tick, dial))
            levels[dial] += direction * settings.dial_step
        lowest, highest = centres[dial] - settings.dial_band, centres[dial] + settings.dial_band
        levels[dial] = min(max(levels[dial], lowest, 0), highest, 100)
        yield Reading(step, dial, levels[dial], centres[dial])
