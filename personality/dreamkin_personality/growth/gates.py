"""The gates: decides from a mind's steps alone which edits have earned their place."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dreamkin_memory import ItemId, PersonId
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.steps import (
    Aspect,
    Body,
    Change,
    Edit,
    Resistance,
    Ruling,
    Settled,
    Sign,
    Step,
    Verdict,
    Weight,
    only,
)

_STRONG = (Weight.HIGH, Weight.TURNING)
_CONTRARY = (Weight.AGAINST, Weight.ORDERED)
_FOR_EACH_AGAINST = 3  # scenes that an early change needs


@dataclass(frozen=True)
class Bar:
    """What one gate asks for, in scenes."""

    scenes: int
    high: int
    lapse: int
    cooldown: int


@dataclass(frozen=True)
class Leaning:
    """An edit that has not been made, and how near its gate is."""

    edit: Edit
    signs: tuple[Step[Sign], ...]  # all that have not lapsed
    counted: tuple[Step[Sign], ...]
    against: int
    bar: Bar

    @property
    def scenes(self) -> int:
        return len(self.counted) - self.against

    @property
    def high(self) -> int:
        return sum(sign.body.weight in _STRONG for sign in self.counted)

    @property
    def words(self) -> str:
        """The edit as the latest scene that counts for it put it."""
        return max(self.counted, key=lambda sign: sign.id).body.words if self.counted else self.edit.after

    @property
    def ordered(self) -> bool:
        return any(sign.body.weight is Weight.ORDERED for sign in self.signs)


@dataclass(frozen=True)
class Gates:
    settings: GrowthSettings
    steps: Sequence[Step[Body]]  # one mind's own, oldest first
    tick: int
    group: bool = False

    def decide(self, fits: Callable[[Edit], bool]) -> Change | Verdict | None:
        """The next thing that the evidence calls for. Add it to the steps and ask again."""
        for change in self.on_probation():
            if verdict := self._judge(change):
                return verdict
        leanings = self.leanings()
        for leaning in leanings:
            earned = self._earned(leaning)
            if (earned or self._turns(leaning)) and fits(leaning.edit):
                core = leaning.edit.aspect.resistance is Resistance.CORE
                pull = next((sign.body.pull for sign in leaning.counted if sign.body.pull and core), None)
                return Change(leaning.edit, tuple(sign.id for sign in leaning.counted), not earned, pull)
        for leaning in leanings:
            if (habit := self._as_habit(leaning)) and fits(leaning.edit):
                return Change(habit.edit, tuple(sign.id for sign in habit.counted), leaning=leaning.edit)
        return None

    def leanings(self) -> list[Leaning]:
        """List the changes that are gathering evidence. Nearest to its gate first."""
        spent = self._spent()
        longest = max(self.settings.low_lapse, self.settings.habit_lapse, self.settings.core_lapse)
        by_edit: dict[Edit, list[Step[Sign]]] = defaultdict(list)
        for sign in only(Sign, (step for step in self.steps if self.tick - step.tick <= longest)):
            by_edit[sign.body.edit].append(sign)
        found = []
        for edit, signs in by_edit.items():
            bar = self._bar(edit)
            since = max(self.tick - bar.lapse, spent.get(edit, -math.inf) + 1)
            if fresh := [sign for sign in signs if sign.tick >= since]:
                found.append(self._weigh(edit, fresh, bar))
        return sorted(found, key=lambda each: (-each.scenes / each.bar.scenes, -each.signs[-1].id))

    def first_signs(self) -> list[Step[Sign]]:
        """The sign that words each open edit: turning points first, then the nearest and the newest."""
        leanings = self.leanings()
        newest = sorted(leanings, key=lambda each: -each.signs[-1].id)
        in_turn = [each.edit for pair in zip(leanings, newest, strict=True) for each in pair]
        first = {sign.body.edit: sign for sign in reversed(only(Sign, self.steps))}
        edits = dict.fromkeys([*(change.body.key for change in self.on_probation()), *in_turn])
        return [first[edit] for edit in edits]

    def on_probation(self) -> list[Step[Change]]:
        ruled = self._rulings()
        return [step for step in only(Change, self.steps) if step.body.turning_point and step.id not in ruled]

    def since(self, change: Step[Change]) -> Leaning:
        """What later scenes have made of a turning point."""
        edit, settings = change.body.key, self.settings
        later = [
            sign for sign in only(Sign, self.steps) if sign.tick > change.tick and sign.body.edit == edit
        ]
        return self._weigh(edit, later, Bar(settings.confirmations, 0, settings.probation, 0))

    def _bar(self, edit: Edit) -> Bar:
        s = self.settings
        match edit.aspect.resistance:
            case Resistance.LOW:
                return Bar(s.low_scenes, 0, s.low_lapse, s.low_cooldown)
            case Resistance.MODERATE:
                return Bar(s.habit_scenes, 0, s.habit_lapse, s.habit_cooldown)
            case Resistance.CORE:
                return Bar(s.core_scenes, s.core_high, s.core_lapse, s.core_cooldown)

    def _weigh(self, edit: Edit, signs: Sequence[Step[Sign]], bar: Bar) -> Leaning:
        """Count the evidence for an edit.

        A scene counts once, and in a group each member only up to their share.
        """
        contrary = {sign.tick for sign in signs if sign.body.weight in _CONTRARY}
        share = math.ceil(bar.scenes * self.settings.group_share) + len(contrary) if self.group else math.inf
        counted: dict[int, Step[Sign]] = {}
        supplied: Counter[PersonId | None] = Counter()
        for sign in sorted(signs, key=lambda sign: (sign.body.weight not in _STRONG, -sign.tick)):
            if sign.tick not in contrary and sign.tick not in counted and supplied[sign.body.person] < share:
                counted[sign.tick] = sign
                supplied[sign.body.person] += 1
        return Leaning(edit, tuple(signs), tuple(counted.values()), len(contrary), bar)

    def _earned(self, leaning: Leaning) -> bool:
        low = leaning.edit.aspect.resistance is Resistance.LOW
        at_once = low and leaning.high > 0 and not leaning.against and not self.group
        if not (at_once or (leaning.scenes >= leaning.bar.scenes and leaning.high >= leaning.bar.high)):
            return False
        return not any(
            self.tick - change.tick < leaning.bar.cooldown
            for change in self._standing()
            if change.body.edit.aspect is leaning.edit.aspect
        )

    def _as_habit(self, leaning: Leaning) -> Leaning | None:
        """A core leaning as a habit, if it has passed the gate for showing early."""
        if (
            leaning.edit.aspect.resistance is not Resistance.CORE
            or len(leaning.counted) < self.settings.arc_scenes
        ):
            return None
        edit = Edit(Aspect.HABITS, "", leaning.edit.after)
        bar = replace(self._bar(edit), scenes=max(self.settings.arc_scenes, self.settings.habit_scenes))
        since = max(self.tick - bar.lapse, self._spent(early=True).get(leaning.edit, -math.inf) + 1)
        habit = self._weigh(edit, [sign for sign in leaning.signs if sign.tick >= since], bar)
        # What tells against it is counted for as long as the core gate remembers it.
        seldom_contradicted = len(leaning.counted) >= _FOR_EACH_AGAINST * leaning.against
        return habit if seldom_contradicted and self._earned(habit) else None

    def _turns(self, leaning: Leaning) -> bool:
        turning = any(s.body.weight is Weight.TURNING and s.tick == self.tick for s in leaning.counted)
        if not (turning and self.settings.turning_points) or leaning.ordered:
            return False
        earlier = [change for change in only(Change, self.steps) if change.body.turning_point]
        return all(self.tick - change.tick >= max(self.settings.turning_gap, 1) for change in earlier)

    def _judge(self, change: Step[Change]) -> Verdict | None:
        later = self.since(change)
        if later.scenes >= later.bar.scenes and not later.ordered:
            return Verdict(change.id, Ruling.CONFIRMED)
        if later.ordered or later.scenes < -1 or self.tick - change.tick >= later.bar.lapse:
            return Verdict(change.id, Ruling.REVERTED)
        return None

    def _rulings(self) -> dict[ItemId, Step[Verdict]]:
        return {verdict.body.change: verdict for verdict in only(Verdict, self.steps)}

    def _standing(self) -> list[Step[Change]]:
        """The changes that have not been taken back, nor fallen with a turning point that they reworded."""
        rulings, changes = self._rulings(), only(Change, self.steps)
        gone = {each for each, verdict in rulings.items() if verdict.body.ruling != Ruling.CONFIRMED}
        reverted = [
            each for each in changes if each.id in gone and rulings[each.id].body.ruling is Ruling.REVERTED
        ]
        return [
            change
            for change in changes
            if change.id not in gone
            and not any(
                each.id < change.id < rulings[each.id].id and each.body.edit.after == change.body.edit.before
                for each in reverted
            )
        ]

    def _spent(self, *, early: bool = False) -> dict[Edit, float]:
        """Up to which scene each edit's evidence is used up, for itself or for showing `early`.

        A reverted one keeps it, for the slow way.
        """
        rulings = self._rulings()
        undone = {
            change.body.key: float(rulings[change.id].tick)
            for change in only(Change, self.steps)
            if change.id in rulings and rulings[change.id].body.ruling is Ruling.UNDONE
        }
        settled = {
            step.body.leaning: float(step.tick)
            for step in only(Settled, self.steps)
            if step.body.early == early
        }
        made = {change.body.key: math.inf for change in self._standing() if change.body.early == early}
        return {edit: max(undone.get(edit, 0), settled.get(edit, 0)) for edit in undone | settled} | made
