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
    mended: bool = False  # there has been a quarrel, and it was made up

    def in_words(self) -> str:
        return " ".join(prompt("bond.words", bond=self).splitlines())


def bond_from(meetings: Iterable[Step[Meeting]], step: int) -> Bond:
    """Add some meetings up to a bond.

    A scene moves each figure by one step at most, and a figure rises more slowly the higher it stands, so
    that a bond has room to deepen for years. Tension that nothing feeds eases by itself.
    """
    familiarity, trust, affection, tension = 0.0, 50.0, 50.0, 0
    quarrelled = mended = False
    telling = sorted(meetings, key=lambda each: (each.at.date(), each.tick, each.body != Meeting()))
    for meeting in {(each.mind, each.tick): each.body for each in telling}.values():
        familiarity += step * (1 - familiarity / 100) ** 2
        trust, affection = _moved(trust, meeting.trust * step), _moved(affection, meeting.affection * step)
        tension = min(max(tension + (meeting.tension * step or -1), 0), 100)
        mended = meeting.tension <= 0 and (mended or (quarrelled and meeting.tension < 0))
        quarrelled = quarrelled or meeting.tension > 0
    return Bond(round(familiarity), round(trust), round(affection), tension, mended)


def _moved(level: float, step: int) -> float:
    return max(level + step * (min((100 - level) / 50, 1) ** 3 if step > 0 else 1), 0)
