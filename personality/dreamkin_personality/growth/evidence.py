"""Keeps only what a scene's lines bear out of what the model noticed, and ties each step to its sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from dreamkin_memory import Item, Message, distinctive_words, tokens
from dreamkin_personality.character.portrayal import sections
from dreamkin_personality.growth.gates import keeps_wording
from dreamkin_personality.growth.noticing import Noticed, ProposedAim, ProposedSign, View
from dreamkin_personality.growth.steps import (
    AimStep,
    Body,
    Edit,
    Meeting,
    Nudge,
    Pull,
    Resistance,
    Sign,
    Step,
    Weight,
    only,
)
from dreamkin_personality.growth.traits import is_one_trait, traits
from dreamkin_personality.growth.wording import alike, is_order, is_sound, quoted_from, tidy, weigh

T = TypeVar("T")

_WORDING_TOKENS = 60
_SIGNS_A_SCENE = 3


@dataclass(frozen=True)
class Finding:
    body: Body
    sources: Sequence[Item]


def meetings(lines: Sequence[Message]) -> list[Finding]:
    """Note who spoke in a scene. Everyone who spoke becomes a little more familiar, with no model asked."""
    first_lines = {line.speaker.person: line for line in reversed(lines) if line.speaker.person}
    return [Finding(Meeting(), [line]) for line in first_lines.values()]


@dataclass(frozen=True)
class EvidenceFilter:
    """Sifts an answer for one of the scenes that it covers."""

    view: View
    lines: Sequence[Message]
    worded: Sequence[Step[Sign]]  # the leanings as they stand now, which earlier scenes may have added to
    kept_wording: float

    def findings(self, noticed: Noticed) -> Iterator[Finding]:
        yield from [*filter(None, map(self._sign, noticed.signs))][:_SIGNS_A_SCENE]
        yield from filter(None, map(self._aim, noticed.aims))
        for nudge in noticed.nudges:
            if (line := self._cited(nudge.line)) and not self._orders:
                yield Finding(Nudge(Pull(nudge.dial, nudge.direction)), [line])
        for bond in noticed.bonds:
            if line := self._cited(bond.line):
                yield Finding(Meeting(bond.trust, bond.affection, bond.tension), [line])

    def _sign(self, proposed: ProposedSign) -> Finding | None:
        line = self._cited(proposed.line, proposed.quote)
        first = _numbered(self.view.leanings, proposed.leaning)
        edit = first.body.edit if first else self._edit(proposed)
        if line is None or edit is None:
            return None
        weight = weigh(proposed.weight, line.text)
        # An order is kept even in its own words, since it counts against all later signs of that edit.
        if weight is not Weight.ORDERED and (self._swayed(edit) or self._is_copied(edit.after)):
            return None
        if first := first or next((sign for sign in self.worded if _same(sign.body.edit, edit)), None):
            return Finding(Sign(first.body.edit, weight, line.speaker.person, first.body.pull), [line, first])
        if weight is Weight.AGAINST:
            return None
        pull = Pull(proposed.pull.dial, proposed.pull.direction) if proposed.pull else None
        basis = filter(None, [self.view.persona.origin_of(edit.before)])
        return Finding(
            Sign(edit, weight, line.speaker.person, pull), [line, *basis, *self._lenders(edit.after, line)]
        )

    def _edit(self, proposed: ProposedSign) -> Edit | None:
        reworded, wording = _numbered(self.view.traits, proposed.trait), tidy(proposed.wording)
        aspect, before = reworded or (proposed.aspect, "")
        if (
            aspect is None
            or (proposed.trait and not reworded)
            or not self._is_grounded(wording, before[:400])
        ):
            return None
        edit = Edit(aspect, before, wording)
        held = traits(self.view.persona.character, aspect)
        new = (
            keeps_wording(edit, self.kept_wording)
            if before
            else not any(alike(wording, each) for each in held)
        )
        # One scene can pass the lowest gate, so there the wording must be about what was said.
        on_topic = aspect.resistance is not Resistance.LOW or distinctive_words(wording) & self._said
        return edit if new and on_topic and (is_one_trait(wording) or not is_one_trait(before)) else None

    def _aim(self, proposed: ProposedAim) -> Finding | None:
        line, text, aims = (
            self._cited(proposed.line, proposed.quote),
            tidy(proposed.text),
            self.view.persona.aims,
        )
        if line is None or is_order(line.text) or self._is_copied(text):
            return None
        if proposed.event == "taken":
            new = not any(alike(text, aim) for aim in aims)
            if new and self._is_grounded(text) and distinctive_words(text) & self._said and not self._orders:
                return Finding(AimStep(text, "taken"), [line, *self._lenders(text, line)])
        elif aim := _numbered(list(aims), proposed.aim):
            taken = [
                step for step in only(AimStep, self.view.persona.steps) if step.body == AimStep(aim, "taken")
            ]
            if proposed.event == "retired":
                return Finding(AimStep(aim, "retired"), [line, *taken])
            if self._is_grounded(text):
                return Finding(AimStep(aim, "advanced", text), [line, *taken, *self._lenders(text, line)])
        return None

    def _cited(self, number: int, quote: str | None = None) -> Message | None:
        """Find the person's line that an entry cites.

        A character's own words are no evidence, or it would talk itself into anything.
        """
        line = _numbered(self.view.lines, number)
        if line is None or line not in self.lines or line.speaker.person is None:
            return None
        return line if quote is None or quoted_from(quote, line.text) else None

    def _swayed(self, edit: Edit) -> bool:
        """Whether a line follows an order.

        After an order, the rest of the scene may only be the character going along with it.
        """
        echoed = any(distinctive_words(order) & distinctive_words(edit.after) for order in self._orders)
        return echoed or (bool(self._orders) and edit.aspect.resistance is not Resistance.LOW)

    def _is_grounded(self, text: str, before: str = "") -> bool:
        spoken = [f"{line.speaker.name} {line.text}" for line in self.view.lines]
        given = " ".join([*spoken, *(text for _, text in self._shown), self._authored])
        return is_sound(text, given, _WORDING_TOKENS + tokens(before))

    def _is_copied(self, text: str) -> bool:
        return any(quoted_from(text, line.text) for line in self.lines)

    def _lenders(self, text: str, cited: Message) -> list[Item]:
        """Whatever else the model was shown that could have lent this text a word."""
        owed = distinctive_words(text) - distinctive_words(
            f"{cited.speaker.name} {cited.text} {self._authored}"
        )
        lines = sorted(
            self.view.lines, key=lambda line: (line.speaker.person is None, line not in self.lines)
        )
        lenders = []
        for item, its_text in [*((line, f"{line.speaker.name} {line.text}") for line in lines), *self._shown]:
            if lent := owed & distinctive_words(its_text):
                lenders.append(item)
                owed -= lent
        return lenders

    @cached_property
    def _shown(self) -> list[tuple[Item, str]]:
        persona = self.view.persona
        return [
            *((change, change.body.edit.after) for change in persona.changes),
            *((sign, sign.body.edit.after) for sign in self.view.leanings),
            *((step, f"{aim} {step.body.progress}") for aim, step in persona.aims.items() if step),
        ]

    @cached_property
    def _authored(self) -> str:
        authored = self.view.persona.authored
        return " ".join([*sections(authored), *authored.habits, *authored.aims])

    @cached_property
    def _said(self) -> frozenset[str]:
        spoken = (f"{line.speaker.name} {line.text}" for line in self.lines if line.speaker.person)
        return distinctive_words(" ".join(spoken))

    @cached_property
    def _orders(self) -> list[str]:
        return [line.text for line in self.lines if line.speaker.person and is_order(line.text)]


def _same(one: Edit, other: Edit) -> bool:
    return (one.aspect, one.before) == (other.aspect, other.before) and alike(one.after, other.after)


def _numbered(entries: Sequence[T], number: int | None) -> T | None:
    return entries[number - 1] if number and 1 <= number <= len(entries) else None
