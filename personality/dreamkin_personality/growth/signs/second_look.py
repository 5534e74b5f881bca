"""Has a model check what was noticed: which lines are orders, what is borne out, and which signs agree."""

from typing import Literal

from pydantic import BaseModel

from dreamkin_memory import Turn, distinctive_words, has_phrase, inventions, is_other_language, quote
from dreamkin_personality.growth.signs.noticing import (
    Noticed,
    ProposedAim,
    ProposedSign,
    Shown,
    View,
    entry,
    numbered,
    spell_edit,
    spell_leanings,
    spell_scenes,
)
from dreamkin_personality.growth.steps import Resistance, Weight
from dreamkin_personality.growth.traits import is_one_trait
from dreamkin_personality.growth.wording import tidy
from dreamkin_personality.prompts import prompt


class Checked(BaseModel):
    entry: int
    verdict: Literal["shown", "ordered", "absent"]
    leaning: int | None = None
    same_as: int | None = None


class SignsChecked(BaseModel):
    orders: list[int]
    entries: list[Checked]

    def of(self, number: int) -> Checked | None:
        return next((each for each in self.entries if each.entry == number), None)

    def pooled_with(self, number: int) -> set[int]:
        """The entries that show the same change as one, itself included."""
        pairs = [{each.entry, each.same_as} for each in self.entries if each.same_as]
        pool = {number}
        while more := [pair for pair in pairs if pair & pool and not pair <= pool]:
            pool = pool.union(*more)
        return pool


def second_look(view: View, noticed: Noticed) -> tuple[Turn, ...]:
    """Build the question. Its entries are the signs and then the aims, numbered from 1."""
    proposals: list[ProposedSign | ProposedAim] = [*noticed.signs, *noticed.aims]
    cited = {each.line for each in proposals} | {each.line for each in noticed.nudges}
    entries = [
        prompt("signs_checked.entry", line=each.line, claim=_claim(view, each), doubts=doubts(view, each))
        for each in proposals
    ]
    sections = [spell_leanings(view), *spell_scenes(view, cited), numbered("Entries", entries)]
    system = prompt("signs_checked.system", name=view.persona.character.name, story=view.in_story)
    return Turn("system", system), Turn("user", "\n\n".join(sections))


def doubts(view: View, proposed: ProposedSign | ProposedAim) -> list[str]:
    """What looks wrong with a proposal, going by its words alone.

    The second look is told of each, and a doubted proposal is kept only if it says so.
    """
    line = entry(view.lines, proposed.line)
    if line is None:
        return []
    edit = view.edit_of(proposed) if isinstance(proposed, ProposedSign) else None
    text = tidy(proposed.wording if isinstance(proposed, ProposedSign) else proposed.text)
    scene = [each for each in view.scene_of(line) if each.speaker.person]
    low = edit is not None and edit.aspect.resistance is Resistance.LOW
    found = []
    if any(has_phrase(each.text, "order") for each in ([line] if low else scene)):
        found.append(prompt("signs_checked.like_an_order"))
    if invented := inventions(text, view.given):
        found.append(prompt("signs_checked.not_said", names=invented))
    said = " ".join(Shown.of(each).text for each in scene)
    if low and not distinctive_words(text) & distinctive_words(said):  # one scene can pass the lowest gate
        translated = is_other_language(said) != is_other_language(text)
        found.append(prompt("signs_checked.translated" if translated else "signs_checked.off_topic"))
    if edit and edit.before and not distinctive_words(text) & distinctive_words(edit.before):
        found.append(prompt("signs_checked.unrelated"))
    if not is_one_trait(text):
        found.append(prompt("signs_checked.several"))
    return found


def _claim(view: View, proposed: ProposedSign | ProposedAim) -> str:
    if isinstance(proposed, ProposedAim):
        aim = entry(list(view.persona.aims), proposed.aim)
        return f"aim {proposed.event}: " + ", ".join(
            quote(tidy(each)) for each in (aim, proposed.text) if each
        )
    first = entry(view.leanings, proposed.leaning)
    edit = view.edit_of(proposed) or (first and first.body.edit)
    return ("against " if proposed.weight is Weight.AGAINST else "") + (
        spell_edit(edit) if edit else "nothing"
    )
