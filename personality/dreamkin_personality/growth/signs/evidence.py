"""Keeps what a scene's lines bear out of what the model noticed, and ties each step to its sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from dreamkin_memory import Item, Message, lenders, tokens
from dreamkin_personality.growth.signs.noticing import (
    Noticed,
    ProposedAim,
    ProposedBond,
    ProposedSign,
    Shown,
    View,
    entry,
)
from dreamkin_personality.growth.signs.second_look import SignsChecked, doubts
from dreamkin_personality.growth.steps import (
    AimStep,
    Body,
    Edit,
    Meeting,
    Nudge,
    Pull,
    Sign,
    Step,
    Weight,
    only,
)
from dreamkin_personality.growth.traits import can_hold
from dreamkin_personality.growth.wording import WORDING_TOKENS, alike, is_plain, quoted_from, tidy

_SIGNS_A_SCENE = 3


class Drop(StrEnum):
    """Why a proposal was not kept, in words for the operator."""

    UNQUOTED = "quoted no line by a person"
    ABSENT = "not borne out on a second look"
    UNCHECKED = "doubtful, and passed over by the second look"
    ORDERED = "followed an order"
    COPIED = "copied a person's line"
    MALFORMED = "badly worded"
    NOT_NEW = "changed nothing"
    SURPLUS = "too many for one scene"


@dataclass(frozen=True)
class Finding:
    body: Body
    sources: Sequence[Item]
    lenders: Sequence[Item] = ()  # no evidence, but its wording may have a word from each


def meetings(lines: Sequence[Message]) -> list[Finding]:
    """Note who spoke in a scene. Everyone who spoke becomes a little more familiar, with no model asked."""
    first_lines = {line.speaker.person: line for line in reversed(lines) if line.speaker.person}
    return [Finding(Meeting(), [line]) for line in first_lines.values()]


def uncited(view: View, noticed: Noticed) -> int:
    """Count the proposals that cite no line at all, and so belong to no scene."""
    return sum(entry(view.lines, each.line) is None for _, proposals in noticed for each in proposals)


@dataclass(frozen=True)
class EvidenceFilter:
    """Sifts an answer for one of the scenes that it covers."""

    view: View
    noticed: Noticed
    checked: SignsChecked
    lines: Sequence[Message]
    open: Sequence[Step[Sign]]  # the first sign of each leaning, as earlier scenes have left them

    def findings(self) -> Iterator[Finding | Drop]:
        noticed, room = self.noticed, _SIGNS_A_SCENE
        for number, sign in enumerate(noticed.signs, start=1):
            if line := self._here(sign.line):
                found = self._sign(number, sign, line) if room else Drop.SURPLUS
                room -= isinstance(found, Finding)
                yield found
        for number, aim in enumerate(noticed.aims, start=len(noticed.signs) + 1):
            if line := self._here(aim.line):
                yield self._aim(number, aim, line)
        for nudge in noticed.nudges:
            if line := self._here(nudge.line):
                ordered = any(map(self._here, self.checked.orders))
                yield Drop.ORDERED if ordered else _from(line, Nudge(Pull(nudge.dial, nudge.direction)))
        for bond in noticed.bonds:
            if line := self._here(bond.line):
                yield _from(line, self._meeting(bond))

    def _meeting(self, bond: ProposedBond) -> Meeting:
        """An order may strain a bond, but cannot deepen it."""
        most = 0 if bond.line in self.checked.orders else 1
        return Meeting(min(bond.trust, most), min(bond.affection, most), bond.tension)

    def _sign(self, number: int, proposed: ProposedSign, line: Message) -> Finding | Drop:
        fault = self._fault(number, proposed, line)
        # An order for a change is kept, since it counts against all later signs of that change.
        if fault and (fault is not Drop.ORDERED or proposed.weight is Weight.AGAINST):
            return fault
        weight, person = Weight.ORDERED if fault else proposed.weight, line.speaker.person
        edit = self.view.edit_of(proposed)
        flaw = self._flaw(edit, ordered=weight is Weight.ORDERED) if edit else Drop.MALFORMED
        if first := self._leaning(number, edit):
            own = edit.after if edit and not flaw else ""
            sign = Sign(first.body.edit, weight, person, first.body.pull, own)
            return Finding(sign, [line, first], self._lenders(own, line))
        if edit is None or flaw or weight is Weight.AGAINST:
            return flaw or Drop.NOT_NEW
        pull = Pull(proposed.pull.dial, proposed.pull.direction) if proposed.pull else None
        basis = filter(None, [self.view.persona.origin_of(edit.before)])
        return Finding(Sign(edit, weight, person, pull), [line, *basis], self._lenders(edit.after, line))

    def _leaning(self, number: int, edit: Edit | None) -> Step[Sign] | None:
        """Find the open leaning that a sign belongs to, by its own account or that of the signs like it."""
        kin: list[Edit | None] = []
        for each in sorted(self.checked.pooled_with(number), key=lambda each: (each != number, each)):
            if proposed := entry(self.noticed.signs, each):
                check = self.checked.of(each)
                first = entry(self.view.leanings, (check and check.leaning) or proposed.leaning)
                kin += [first.body.edit if first else None, self.view.edit_of(proposed)]
        carried = self.view.persona.carried_over
        named = (sign for each in kin for sign in self.open if sign.body.edit == each)
        reworded = (sign for sign in self.open if edit and _same(carried(sign.body.edit), edit))
        return next(named, None) or next(reworded, None)

    def _fault(self, number: int, proposed: ProposedSign | ProposedAim, line: Message) -> Drop | None:
        """A character's own words are no evidence, or it would talk itself into anything."""
        if line.speaker.person is None or not quoted_from(proposed.quote, line.text):
            return Drop.UNQUOTED
        check = self.checked.of(number)
        if proposed.line in self.checked.orders or (check and check.verdict == "ordered"):
            return Drop.ORDERED
        if check is None:
            return Drop.UNCHECKED if doubts(self.view, proposed) else None
        return Drop.ABSENT if check.verdict == "absent" else None

    def _flaw(self, edit: Edit, *, ordered: bool) -> Drop | None:
        character = self.view.persona.character
        if not (
            is_plain(edit.after, WORDING_TOKENS + tokens(edit.before[:400])) and can_hold(character, edit)
        ):
            return Drop.MALFORMED
        if self._is_copied(edit.after) and not ordered:
            return Drop.COPIED
        return None if self.view.persona.lacks(edit) else Drop.NOT_NEW

    def _aim(self, number: int, proposed: ProposedAim, line: Message) -> Finding | Drop:
        if fault := self._fault(number, proposed, line):
            return fault
        text, persona = tidy(proposed.text), self.view.persona
        if self._is_copied(text):
            return Drop.COPIED
        if proposed.event != "retired" and not is_plain(text, WORDING_TOKENS):
            return Drop.MALFORMED
        if proposed.event == "taken":
            if any(alike(text, aim) for aim in persona.aims):
                return Drop.NOT_NEW
            return Finding(AimStep(text, "taken"), [line], self._lenders(text, line))
        aim = entry(list(persona.aims), proposed.aim)
        if aim is None:
            return Drop.MALFORMED
        taken = [step for step in only(AimStep, persona.steps) if step.body == AimStep(aim, "taken")]
        if proposed.event == "retired":
            return Finding(AimStep(aim, "retired"), [line, *taken])
        return Finding(AimStep(aim, "advanced", text), [line, *taken], self._lenders(text, line))

    def _here(self, number: int) -> Message | None:
        line = entry(self.view.lines, number)
        return line if line in self.lines else None

    def _is_copied(self, text: str) -> bool:
        return any(quoted_from(text, line.text) for line in self.lines if line.speaker.person)

    def _lenders(self, text: str, cited: Message) -> list[Item]:
        """Whatever else the model was shown that could have lent this text a word."""
        view = self.view
        lines = sorted(view.lines, key=lambda line: (line.speaker.person is None, line not in self.lines))
        covered, shown = f"{Shown.of(cited).text} {view.authored}", [*map(Shown.of, lines), *view.grown]
        return [each.item for each in lenders(text, covered, shown, fewest=True)]


def _from(line: Message, body: Body) -> Finding | Drop:
    return Finding(body, [line]) if line.speaker.person else Drop.UNQUOTED


def _same(one: Edit, other: Edit) -> bool:
    return (one.aspect, one.before) == (other.aspect, other.before) and alike(one.after, other.after)
