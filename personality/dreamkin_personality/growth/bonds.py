"""A mind's bond with one person, and how it is put into words."""

from collections.abc import Iterable
from dataclasses import dataclass

from dreamkin_personality.growth.steps import Meeting, Step

_WORDS = {
    "familiarity": (
        (75, "You know them very well."),
        (40, "You know them well."),
        (10, "You know them a little."),
    ),
    "trust": (
        (80, "You trust them completely."),
        (60, "You trust them."),
        (41, ""),
        (0, "You are careful with them."),
    ),
    "affection": (
        (80, "They are dear to you."),
        (60, "You are fond of them."),
        (41, ""),
        (0, "You have cooled towards them."),
    ),
    "tension": (
        (30, "There is real strain between you."),
        (6, "Something is a little unsettled between you."),
    ),
}


@dataclass(frozen=True)
class Bond:
    """Each runs from 0 to 100."""

    familiarity: int = 0
    trust: int = 50
    affection: int = 50
    tension: int = 0

    def in_words(self) -> str:
        said = (
            next((words for least, words in scale if getattr(self, name) >= least), "")
            for name, scale in _WORDS.items()
        )
        return " ".join(filter(None, said))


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
