"""Words a change once its gate has opened, from all its evidence and against the traits as they now stand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from pydantic import BaseModel, Field

from dreamkin_memory import Item, Message, Turn, clip, lenders, quote, tokens
from dreamkin_personality.character.portrayal import sections
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.signs.noticing import (
    LINE_TOKENS,
    Shown,
    View,
    entry,
    spell_character,
    spell_edit,
)
from dreamkin_personality.growth.steps import Aspect, Change, Edit, Settled, Sign, Step, Weight
from dreamkin_personality.growth.traits import can_hold, fits, traits
from dreamkin_personality.growth.wording import WORDING_TOKENS, alike, is_sound, tidy
from dreamkin_personality.prompts import prompt

_MOST_OUTGROWN = 2
_MOST_LOOSENED = 3


class Reworded(BaseModel):
    wording: str
    trait: int | None = None
    reverses: bool = False
    formerly: str | None = None
    outgrows: list[int] = Field(default_factory=list)
    loosens: list[int] = Field(default_factory=list)
    noticed: str | None = None


@dataclass(frozen=True)
class Rewording:
    persona: Persona
    change: Change  # as its gate passed it, in the words of its first sign
    signs: Sequence[Step[Sign]]  # oldest first
    heard: Sequence[Message]
    kept_wording: float

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        change = self.change
        system = prompt(
            "rewording.system",
            name=self.persona.character.name,
            aspect=change.edit.aspect,
            early=change.early,
            kept=round(self.kept_wording * 100),
        )
        evidence = prompt(
            "rewording.evidence",
            edit=spell_edit(self.persona.carried_over(change.key)),
            signs=[(sign.body.weight, sign.body.words) for sign in self.signs],
            scenes=[
                [f"{line.speaker.name}: {quote(clip(line.text, LINE_TOKENS))}" for line in lines]
                for _, lines in groupby(self.heard, lambda line: line.scene)
            ],
        )
        return Turn("system", system), Turn("user", "\n\n".join([*spell_character(self._view), evidence]))

    def worded(self, answer: Reworded | None) -> Change | Settled:
        """The change in the model's words or, if they cannot be used, in those of its weightiest sign."""
        change, key = (answer and self._as_answered(answer)) or self._as_noticed(), self.change.key
        if change and fits(self.persona.character, change.edit):
            return replace(change, leaning=key)
        return Settled(key, self.change.early)

    def sources(self, change: Change) -> list[Item]:
        """The earlier changes that a wording is built on, or took a word from."""
        persona = self.persona
        said = [*sections(persona.authored), *(line.text for line in self.heard)]
        lent = lenders(
            f"{change.edit.after} {change.noticed} {change.formerly}",
            " ".join([*said, *(sign.body.words for sign in self.signs)]),
            [Shown(each, each.body.edit.after) for each in persona.changes],
        )
        quoted = [change.edit.before, *change.loosens, *(each.before for each in change.outgrows)]
        return [*filter(None, map(persona.origin_of, quoted)), *(each.item for each in lent)]

    def _as_answered(self, answer: Reworded) -> Change | None:
        """No trait goes that has a stricter gate than the one passed, but a habit may loosen any."""
        aspect = self.change.edit.aspect
        replaced = self._removals([answer.trait])
        before = next((each.before for each in replaced if each.aspect is aspect), "")
        edit = Edit(aspect, before, tidy(answer.wording))
        if not (self._is_sound(edit.after, before) and can_hold(self.persona.character, edit)):
            return None
        untrue = [each for each in self._removals([answer.trait, *answer.outgrows]) if each.before != before]
        outgrown = [each for each in untrue if not each.aspect.resists_more_than(aspect)][:_MOST_OUTGROWN]
        loosened = [
            each.before
            for each in (*self._removals(answer.loosens), *untrue)
            if aspect is Aspect.HABITS and each.aspect is not Aspect.HABITS and each not in outgrown
        ]
        reverses = answer.reverses and bool(before)
        noticed, formerly = tidy(answer.noticed), tidy(answer.formerly)
        return replace(
            self.change,
            edit=edit,
            reverses=reverses,
            formerly=formerly if not reverses and self._is_sound(formerly) else "",
            outgrows=tuple(outgrown),
            loosens=tuple(dict.fromkeys(loosened))[:_MOST_LOOSENED] or self._loosened,
            noticed=noticed if self.change.early and self._is_sound(noticed) else "",
        )

    def _removals(self, numbers: Sequence[int | None]) -> list[Edit]:
        """The edits that would remove the traits which an answer names."""
        named = (entry(self._view.traits, number) for number in dict.fromkeys(numbers))
        return [Edit(*trait, "") for trait in named if trait]

    def _as_noticed(self) -> Change | None:
        """None if it would add a trait that is all but there, since no model has compared the two."""
        weightiest = max(self.signs, key=lambda sign: (sign.body.weight is not Weight.MEDIUM, sign.id))
        edit = replace(self.persona.carried_over(self.change.edit), after=weightiest.body.words)
        held = traits(self.persona.character, edit.aspect)
        if not edit.before and any(alike(edit.after, each) for each in held):
            return None
        return replace(self.change, edit=edit, loosens=self._loosened)

    def _is_sound(self, text: str, before: str = "") -> bool:
        given = " ".join(turn.text for turn in self.turns[1:])
        return is_sound(text, given, WORDING_TOKENS + tokens(before[:400]))

    @property
    def _loosened(self) -> tuple[str, ...]:
        """What an early habit loosens unless the model says otherwise: the trait that its signs named."""
        trait = self.persona.carried_over(self.change.key).before
        return (trait,) if trait and self.change.early else ()

    @cached_property
    def _view(self) -> View:
        return View(self.persona, (), ())
