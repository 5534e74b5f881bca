"""Lists what an erasure does, item by item, for a chat, a page or a program to show."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from dreamkin_bot.commands.listing import describe_erasure
from dreamkin_bot.locales.catalogue import N_, _, ngettext
from dreamkin_memory import (
    Connection,
    Erasure,
    Gate,
    ItemId,
    ItemKind,
    Memory,
    Message,
    Place,
    doubts_of,
    memories_among,
    messages_among,
    stored_steps,
    worded_entries,
)
from dreamkin_personality.growth.step_history import FORMS
from dreamkin_personality.growth.steps import AimStep, Change, Narrative


class Fate(StrEnum):
    CHOSEN = "chosen"
    ERASED = "erased"
    BLANKED = "blanked"
    MENDED = "mended"
    REMADE = "remade"
    REVIVED = "revived"


HEADINGS = {
    Fate.CHOSEN: N_("To be erased"),
    Fate.ERASED: N_("These answer it or rest on it, and go too"),
    Fate.BLANKED: N_("These repeat it, and will read"),
    Fate.MENDED: N_("These rest on more than it, and will read"),
    Fate.REMADE: N_("These go until a dream makes them again without it"),
    Fate.REVIVED: N_("To be believed again"),
}


@dataclass(frozen=True)
class Entry:
    id: ItemId
    fate: Fate
    text: str  # as it will read, if it stays
    item: Message | Memory | None = None  # none for a summary, a doubt or a step of growth

    @property
    def sparable(self) -> bool:
        return self.fate is not Fate.REVIVED


def entries_of(
    db: Connection,
    gates: Sequence[Gate],
    roots: Collection[ItemId],
    erasure: Erasure,
    place: Place | None = None,
) -> list[Entry]:
    """All of an erasure that can be seen through some gates or in a place's story, by fate and time."""

    def fate(item: ItemId) -> Fate:
        fates = {
            Fate.BLANKED: erasure.blanked,
            Fate.MENDED: erasure.mended,
            Fate.REMADE: erasure.remade,
            Fate.REVIVED: erasure.revived,
            Fate.CHOSEN: roots,
        }
        return next((each for each, items in fates.items() if item in items), Fate.ERASED)

    wanted = {*erasure.kinds, *erasure.blanked, *erasure.revived}
    texts = {**erasure.blanked, **{item: mend.text for item, mend in erasure.mended.items()}}
    found = {
        each.id: Entry(each.id, fate(each.id), texts.get(each.id, each.text), each)
        for each in (worded_entries(db, place) if place else ())
        if each.id in wanted
    }
    for gate in gates:
        seen: list[Message | Memory] = [*messages_among(db, gate, wanted), *memories_among(db, gate, wanted)]
        found |= {
            each.id: Entry(each.id, fate(each.id), texts.get(each.id, each.text), each) for each in seen
        }
        found |= {
            item: Entry(item, fate(item), text)
            for item, text in _unlogged(db, gate, erasure)
            if item in wanted
        }
    return sorted(found.values(), key=lambda entry: (list(Fate).index(entry.fate), entry.id))


def describe_outcome(erasure: Erasure) -> str:
    """Say what an erasure has done, as in "Erased 2 messages. Words were blanked in 1 more."."""
    said = [_("Erased {erased}.", erased=describe_erasure(erasure))]
    if erasure.blanked:
        said.append(
            ngettext(
                "Words were blanked in {n} reply or memory that repeated them.",
                "Words were blanked in {n} replies or memories that repeated them.",
                len(erasure.blanked),
            )
        )
    if erasure.mended:
        said.append(_("What rested on more than that has been mended."))
    return " ".join([*said, *pinned_losses(erasure)])


def pinned_losses(erasure: Erasure) -> list[str]:
    """A sentence on the pinned memories that an erasure took, if it took any."""
    if not erasure.pinned:
        return []
    return [
        ngettext(
            "That includes {n} pinned memory.", "That includes {n} pinned memories.", len(erasure.pinned)
        )
    ]


def _unlogged(db: Connection, gate: Gate, erasure: Erasure) -> Iterator[tuple[ItemId, str]]:
    """Word a mind's mended summaries, its doubts, and the steps of its growth."""
    name = gate.mind.name
    for item, mend in erasure.mended.items():
        if mend.kind is ItemKind.SUMMARY and mend.mind == gate.mind.id:
            yield item, _("{character}'s summary of the talk: {text}", character=name, text=mend.text)
    if erasure.count(ItemKind.DOUBT):
        for doubt in doubts_of(db, gate):
            yield doubt.id, _("A doubted memory: {text}", text=doubt.text)
    if erasure.count(ItemKind.TRAIT):
        for step in stored_steps(db, gate.mind, list(FORMS)):
            match FORMS[step.kind].validate_python(step.body):
                case Change(edit=edit):
                    yield step.id, _("A trait that {character} grew: {text}", character=name, text=edit.after)
                case AimStep(aim=aim):
                    yield step.id, _("A step in {character}'s aim: {text}", character=name, text=aim)
                case Narrative(text=text):
                    yield (
                        step.id,
                        _("How {character} tells of having changed: {text}", character=name, text=text),
                    )
                case _:
                    yield step.id, _("A note that {character} made, towards growing", character=name)
