"""Who a mind is now: the authored character, with its steps applied in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from dreamkin_memory import ItemId
from dreamkin_personality.character.definition import AIM_LIMIT, Character
from dreamkin_personality.character.dials import Dial, Dials
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.steps import (
    AimStep,
    Aspect,
    Body,
    Change,
    Edit,
    ModelStep,
    Narrative,
    Nudge,
    Resistance,
    Ruling,
    Step,
    Verdict,
    only,
)
from dreamkin_personality.growth.traits import edited, fits, traits
from dreamkin_personality.prompts import prompt

# How many traits growth may add to one aspect. Past that the oldest gives way, so a prompt stays short.
_ROOM = {Resistance.LOW: 4, Resistance.MODERATE: 24, Resistance.CORE: 3}
_TOLD_OF = 10
_IN_MIND = 3  # of changes of mind, and of things noticed

_BAND_SHIFT = 10


class Standing(StrEnum):
    HELD = "held"
    PROBATION = "on probation"
    REVERTED = "reverted"
    UNDONE = "undone"
    OUTGROWN = "given way to later changes"
    UNFIT = "set aside, as the wording that it changed is gone"

    @property
    def in_force(self) -> bool:
        return self in (Standing.HELD, Standing.PROBATION)


@dataclass(frozen=True)
class Persona:
    authored: Character
    character: Character
    steps: Sequence[Step[Body]]
    standings: dict[ItemId, Standing]
    aims: dict[str, Step[AimStep] | None]  # with the latest step towards each

    @property
    def changes(self) -> list[Step[Change]]:
        """The changes in force, oldest first."""
        return [change for change in only(Change, self.steps) if self.standings[change.id].in_force]

    @property
    def new_models(self) -> list[Step[ModelStep]]:
        """Each change of chat model. The one that a mind began with is none."""
        models = only(ModelStep, self.steps)
        return [now for was, now in pairwise(models) if was.mind == now.mind and was.body != now.body]

    @property
    def story(self) -> list[Step[Change] | Step[ModelStep]]:
        """What a self-narrative should tell of. That includes the habit by which a change first showed."""
        made = {change.body.key for change in self.changes}
        told = [
            change
            for change in only(Change, self.steps)
            if (standing := self.standings[change.id]).in_force
            or (standing is Standing.OUTGROWN and change.body.early and change.body.key in made)
        ]
        return [*told[-_TOLD_OF:], *self.new_models[-1:]]

    @property
    def narrative(self) -> Step[Narrative] | None:
        """The latest that tells of nothing which has since been taken back."""
        gone = {
            each
            for each, standing in self.standings.items()
            if not standing.in_force and standing is not Standing.OUTGROWN
        }
        told = [step for step in only(Narrative, self.steps) if gone.isdisjoint(step.body.about)]
        return told[-1] if told else None

    @property
    def untold(self) -> bool:
        """Whether the self-narrative needs renewing."""
        told = self.narrative.body.about if self.narrative else ()
        return bool(self.story) and told != tuple(step.id for step in self.story)

    def origin_of(self, trait: str) -> Step[Change] | None:
        return next((change for change in reversed(self.changes) if change.body.edit.after == trait), None)

    def carried_over(self, edit: Edit) -> Edit:
        """Aim an edit at its trait as that is worded now. If the trait has gone, the edit adds one."""
        before, changes = edit.before, only(Change, self.steps)
        for change in reversed(changes):
            if change.body.edit.after == before and not self.standings[change.id].in_force:
                before = change.body.edit.before
        for change in self.changes:
            if before and change.body.edit.before == before:
                before = change.body.edit.after
        return replace(edit, before=before if before in traits(self.character, edit.aspect) else "")

    def lacks(self, edit: Edit) -> bool:
        return edit.after not in traits(self.character, edit.aspect)

    @property
    def portrayed(self) -> Character:
        """The character for a prompt, in which a trait that a habit is wearing away says so."""
        character = self.character
        loosened = [(trait, habit.edit.after) for habit in self._under_way for trait in habit.loosens]
        for aspect in Aspect:
            found = [
                (now, habit)
                for trait, habit in loosened
                if (now := self.carried_over(Edit(aspect, trait, "")).before)
            ]
            if worn := [trait for trait in traits(character, aspect) if trait in dict(found)]:
                for trait in worn[1:]:
                    character = edited(character, Edit(aspect, trait, ""))
                qualified = prompt("portrayal.loosening", traits=worn, habits=[habit for _, habit in found])
                character = edited(character, Edit(aspect, worn[0], qualified))
        return character

    @property
    def noticed(self) -> list[str]:
        """What the character has noticed in itself, of changes that are still on their way."""
        return [each.noticed or each.edit.after for each in self._under_way if each.early][-_IN_MIND:]

    @property
    def _under_way(self) -> list[Change]:
        """The habits that loosen a trait or point to a core change yet to come, each as it is now worded."""
        changes = [each.body for each in self.changes]
        made = {each.key for each in changes if not each.early}
        return [
            replace(each, edit=replace(each.edit, after=now), leaning=each.key)
            for each in changes
            if (each.loosens or each.early) and not (each.early and each.key in made)
            if (now := self.carried_over(Edit(each.edit.aspect, each.edit.after, "")).before)
        ]

    @property
    def once_held(self) -> list[str]:
        """The views that have been reversed, each as it was first worded."""
        first_worded: dict[str, str] = {}  # both by the trait's latest wording
        given_up: dict[str, str] = {}
        for change in (each.body for each in self.changes):
            before, after = change.edit.before, change.edit.after
            first, earlier_view = first_worded.pop(before, before), given_up.pop(before, "")
            first_worded[after] = after if change.reverses or not before else first
            given_up[after] = first if change.reverses else earlier_view or change.formerly
        return list(filter(None, given_up.values()))[-_IN_MIND:]


def become(authored: Character, steps: Sequence[Step[Body]], settings: GrowthSettings) -> Persona:
    character, standings = _apply_changes(authored, steps)
    in_force = [step for step in steps if standings.get(step.id) in (None, Standing.HELD, Standing.OUTGROWN)]
    levels = {each.dial.value: each.level for each in follow_dials(authored.dials, in_force, settings)}
    aims = _follow_aims(authored, steps)
    now = {"dials": authored.dials.model_copy(update=levels), "aims": tuple(aims)}
    return Persona(authored, character.model_copy(update=now), steps, standings, aims)


def _apply_changes(
    character: Character, steps: Sequence[Step[Body]]
) -> tuple[Character, dict[ItemId, Standing]]:
    rulings = {verdict.body.change: verdict.body.ruling for verdict in only(Verdict, steps)}
    standings: dict[ItemId, Standing] = {}
    added: dict[Aspect, dict[str, list[ItemId]]] = {aspect: {} for aspect in Aspect}
    changes = only(Change, steps)

    def remove(character: Character, removal: Edit) -> Character:
        of_aspect = (each for each in changes if each.body.edit.aspect is removal.aspect)
        worded_it = [each.id for each in of_aspect if each.body.edit.after == removal.before]
        for step in (*added[removal.aspect].pop(removal.before, []), *worded_it):
            if step in standings and standings[step].in_force:
                standings[step] = Standing.OUTGROWN
        return edited(character, removal)

    for change in changes:
        edit, ruling = change.body.edit, rulings.get(change.id)
        if ruling in (Ruling.REVERTED, Ruling.UNDONE):
            standings[change.id] = Standing(ruling)
        elif not fits(character, edit):
            standings[change.id] = Standing.UNFIT
        else:
            untried = change.body.turning_point and ruling is None
            standings[change.id] = Standing.PROBATION if untried else Standing.HELD
            character, grown = edited(character, edit), added[edit.aspect]
            if not edit.before or edit.before in grown:
                grown[edit.after] = [*grown.pop(edit.before, []), change.id]
            held = (each for each in changes if standings.get(each.id) is Standing.HELD)
            for removal in (*change.body.outgrows, *(() if untried else _early_habits(change.body, held))):
                character = remove(character, removal)
            if len(grown) > _ROOM[edit.aspect.resistance] and not untried:
                character = remove(character, Edit(edit.aspect, next(iter(grown)), ""))
    return character, standings


def _early_habits(change: Change, held: Iterable[Step[Change]]) -> list[Edit]:
    """The removal of each habit by which a core change first showed."""
    if change.edit.aspect.resistance is not Resistance.CORE:
        return []
    habits = (each.body for each in held if each.body.early)
    return [Edit(Aspect.HABITS, each.edit.after, "") for each in habits if each.key == change.key]


def _follow_aims(authored: Character, steps: Sequence[Step[Body]]) -> dict[str, Step[AimStep] | None]:
    aims: dict[str, Step[AimStep] | None] = dict.fromkeys(authored.aims)
    for step in only(AimStep, steps):
        aim, event = step.body.aim, step.body.event
        if event == "retired":
            aims.pop(aim, None)
        elif aim in aims or (event == "taken" and len(aims) < AIM_LIMIT):
            aims[aim] = step
    return aims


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
