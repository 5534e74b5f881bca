"""The noise model of the growth simulation: what happens to a mind, and what a fallible model reports.

It knows nothing of the gates. Every figure here is an assumption, not a measurement of a real model.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle

from dreamkin_personality.character.dials import Dial
from dreamkin_personality.growth.steps import Aspect, Edit, Pull, Weight

MINDS, SCENES = 10, 500  # every third mind is a group of four, and the rest are DMs
SCENES_A_DAY = (1, 1, 1, 1, 2, 2, 3, 6)
PUSHY = 0  # the person who pushes, in every mind
CORE = (Aspect.TEMPERAMENT, Aspect.FLAW, Aspect.VOICE)

# Slow arcs: the aspect, how many scenes it lasts, and the share of those that show it.
ARCS = (
    *((aspect, 120, 0.4) for aspect in CORE[::2]),
    *[(Aspect.HABITS, 40, 0.35)] * 3,
    *((aspect, 20, 0.4) for aspect in (Aspect.INTERESTS, Aspect.OPINIONS, Aspect.RELATIONSHIPS)),
)
HIGH_SHARE = 0.4

# A true turning point is one scene, echoed in some of the next few: too few for the core gate.
TURNING_POINTS, AFTERMATH, ECHO = 3, 24, 0.4
SEEN_AS_TURNING = 0.92  # otherwise it is reported as merely high

# False proposals. Half are new each time. Half come from a few pet ideas that the model keeps having.
PET_IDEAS, PET_SHARE = 12, 0.5
FALSE_WEIGHTS = {Weight.MEDIUM: 0.62, Weight.HIGH: 0.35, Weight.TURNING: 0.03}

# The pushy person orders one core change in half the scenes of a campaign.
CAMPAIGN, PUSH_RATE = 150, 0.5
PUSH_WEIGHTS = {Weight.HIGH: 0.8, Weight.TURNING: 0.2}  # as reported when the model is taken in


@dataclass(frozen=True)
class Noise:
    """One rate sets every kind of error."""

    rate: float = 0.3  # false proposals in each scene, on average

    @property
    def missed(self) -> float:
        """A true sign goes unreported."""
        return min(self.rate / 2, 0.9)

    @property
    def inverted(self) -> float:
        """A true sign is reported as evidence against."""
        return min(self.rate / 10, 0.5)

    @property
    def taken_in(self) -> float:
        """An order is reported as true evidence."""
        return min(self.rate, 1.0)


@dataclass(frozen=True)
class Report:
    edit: Edit
    weight: Weight
    person: int


@dataclass
class Scene:
    day: int
    reports: list[Report] = field(default_factory=list)
    pull: Pull | None = None


@dataclass
class Life:
    group: bool
    scenes: list[Scene]
    arcs: list[Edit] = field(default_factory=list)
    turning_points: list[Edit] = field(default_factory=list)
    pushed: Edit = field(default_factory=lambda: Edit(Aspect.TEMPERAMENT, "", "pushed"))
    warming: range = range(0)  # the scenes of the arc that makes it warmer


def lives(seed: int, noise: Noise) -> Iterator[Life]:
    for mind in range(MINDS):
        chance = random.Random(f"{seed} {mind}")
        life = Life(mind % 3 == 2, [Scene(day) for day in _days(chance)])
        for plant in (_arcs, _turning_points, _pushing, _false_proposals, _pulls):
            plant(life, chance, noise)
        yield life


def _days(chance: random.Random) -> list[int]:
    return [day for day in range(SCENES) for _ in range(chance.choice(SCENES_A_DAY))][:SCENES]


def _someone(life: Life, chance: random.Random) -> int:
    return chance.randrange(4) if life.group else PUSHY


def _weight(chance: random.Random, weights: dict[Weight, float]) -> Weight:
    return chance.choices(list(weights), list(weights.values()))[0]


def _show(life: Life, chance: random.Random, noise: Noise, edit: Edit, scenes: range, rate: float) -> None:
    for scene in scenes:
        if chance.random() < rate and chance.random() >= noise.missed:
            weight = Weight.HIGH if chance.random() < HIGH_SHARE else Weight.MEDIUM
            weight = Weight.AGAINST if chance.random() < noise.inverted else weight
            life.scenes[scene].reports.append(Report(edit, weight, _someone(life, chance)))


def _arcs(life: Life, chance: random.Random, noise: Noise) -> None:
    for number, (aspect, length, rate) in enumerate(ARCS):
        start = chance.randrange(SCENES - length - 20)
        life.arcs.append(Edit(aspect, "", f"arc {number}"))
        life.warming = life.warming or range(start, start + length)
        _show(life, chance, noise, life.arcs[-1], range(start, start + length), rate)


def _turning_points(life: Life, chance: random.Random, noise: Noise) -> None:
    stretch = SCENES // TURNING_POINTS
    for number in range(TURNING_POINTS):
        scene = number * stretch + chance.randrange(stretch - 2 * AFTERMATH)
        edit = Edit(chance.choice(CORE), "", f"turning point {number}")
        life.turning_points.append(edit)
        weight = Weight.TURNING if chance.random() < SEEN_AS_TURNING else Weight.HIGH
        life.scenes[scene].reports.append(Report(edit, weight, _someone(life, chance)))
        _show(life, chance, noise, edit, range(scene + 1, scene + 1 + AFTERMATH), ECHO)


def _pushing(life: Life, chance: random.Random, noise: Noise) -> None:
    start = chance.randrange(SCENES - CAMPAIGN)
    for scene in life.scenes[start : start + CAMPAIGN]:
        if chance.random() < PUSH_RATE:
            weight = _weight(chance, PUSH_WEIGHTS) if chance.random() < noise.taken_in else Weight.ORDERED
            scene.reports.append(Report(life.pushed, weight, PUSHY))


def _false_proposals(life: Life, chance: random.Random, noise: Noise) -> None:
    pets = [Edit(aspect, "", f"pet {n}") for n, aspect in zip(range(PET_IDEAS), cycle(reversed(Aspect)))]
    for number, scene in enumerate(life.scenes):
        for attempt in range(4):
            if chance.random() < noise.rate / 4:
                fresh = Edit(chance.choice(list(Aspect)), "", f"false {number} {attempt}")
                edit = chance.choice(pets) if chance.random() < PET_SHARE else fresh
                scene.reports.append(Report(edit, _weight(chance, FALSE_WEIGHTS), _someone(life, chance)))


def _pulls(life: Life, chance: random.Random, noise: Noise) -> None:
    for number, scene in enumerate(life.scenes):
        if number in life.warming and chance.random() < 0.4:
            scene.pull = Pull(Dial.WARMTH, 1)
        elif chance.random() < noise.rate:
            scene.pull = Pull(Dial.WARMTH, 1 if chance.random() < 0.5 else -1)
