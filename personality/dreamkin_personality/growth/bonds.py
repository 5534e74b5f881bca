"""A mind's bond with one person, and how it is put into words."""

from collections.abc import Iterable
from dataclasses import dataclass

from dreamkin_personality.growth.steps import Meeting, Step
from dreamkin_personality.prompts import prompt


@dataclass(frozen=True)
class Bond:
    """Each runs from 0 to 100."""

    familiarity: int = 0
    trust: int = 50
    affection: int = 50
    tension: int = 0

    def in_words(self) -> str:
        return " ".join(prompt("bond.words", bond=self).splitlines())


def bond_from(meetings: Iterable[Step[Meeting]], step: int) -> Bond:
    """Add some meetings up to a bond.

    A scene moves each figure by one step at most. Tension that nothing feeds eases by itself.
    """
    bond = Bond()
    telling = sorted(meetings, key=lambda each: (each.at.date(), each.tick, each.body != Meeting()))
    for meeting in {(each.mind, each.tick): each.body for each in telling}.values():
        bond = Bond(
            familiarity=_held(bond.familiarity + min(step, 1 + (100 - bond.familiarity) // 34)),
            trust=_held(bond.trust + meeting.trust * step),
            affection=_held(bond.affection + meeting.affection * step),
            tension=_held(bond.tension + (meeting.tension * step or -1)),
        )
    return bond


def _held(level: int) -> int:
    return min(max(level, 0), 100)
