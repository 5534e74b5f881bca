"""One memory: why it is believed, and editing, pinning and sharing it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.memory.correcting import LABELS, OUTCOMES, QUESTIONS, STALE, UNCHANGED
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.web.rendering import Id, Typed
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_bot.web.studio.mind.publish_pages import still_needed
from dreamkin_memory import (
    Correction,
    DreamkinError,
    ItemId,
    Memory,
    Message,
    Mind,
    Place,
    Speaker,
    belief_history,
    circle_names,
    contributors_to,
    correct_memory,
    erase,
    get_person,
    log_command_text,
    minds_among,
    name_in_group,
    not_consenting,
    open_gate,
    pin_memory,
    places_in_circles,
    published_of,
    share_item,
    shareable,
    shared_by,
)

router = APIRouter(prefix="/minds/{mind}/memories/{memory}")

Shown = Annotated[int | None, Form()]  # the revision that a page showed


@dataclass(frozen=True)
class _Group:
    """One in which the person of a DM is with the same character."""

    mind: Mind
    name: str
    place: Place
    shared: Message | None  # the line by which this memory is shared there


@router.get("")
def show(studio: Here, mind: Id, memory: Id) -> HTMLResponse:
    with studio.looking(mind, f"memory {memory}") as view:
        db, author = view.db, studio.find_author(view.db)
        story = belief_history(db, view.gate, ItemId(memory))
        if story is None:
            raise HTTPException(404)
        return studio.show(
            "memory",
            view=view,
            story=story,
            limit=MEMORY_LIMIT,
            corrections=LABELS,
            questions=QUESTIONS,
            published=published_of(db, view.mind),
            needed=still_needed(
                db, not_consenting(db, contributors_to(db, story.memory, view.mind.circle), author)
            ),
            groups=_groups(view, story.memory),
            own=view.circle.person == author,
            shareable=shareable(story.memory),
        )


@router.post("/edit")
def edit(
    studio: Here,
    mind: Id,
    memory: Id,
    text: Typed = "",
    how: Annotated[Correction, Form()] = Correction.REWORDED,
    revision: Shown = None,
) -> RedirectResponse:
    """Correct a memory. If it is published and only reworded, the diary shows the new words."""
    with studio.changing(
        mind, f"{'reworded' if how is Correction.REWORDED else 'corrected'} memory {memory}"
    ) as view:
        old = _as_shown(view, memory, revision)
        if require_text(text, MEMORY_LIMIT) == old.text:
            raise DreamkinError(UNCHANGED)
        said = None if how is Correction.REWORDED else _log_as_own(studio, view, text)
        new = correct_memory(view.db, old, text, how, studio.now, said=said, published=True)
    return studio.done(f"{view.path}/memories/{new}", OUTCOMES[how])


@router.post("/pin")
def set_pin(
    studio: Here, mind: Id, memory: Id, on: Annotated[bool, Form()], revision: Shown = None
) -> RedirectResponse:
    with studio.changing(mind, f"{'pinned' if on else 'unpinned'} memory {memory}") as view:
        pin_memory(view.db, _as_shown(view, memory, revision).id, pinned=on)
    return studio.done(f"{view.path}/memories/{memory}", "Pinned: it will never fade." if on else "Unpinned.")


@router.post("/share")
def set_shared(
    studio: Here, mind: Id, memory: Id, group: Annotated[int, Form()], on: Annotated[bool, Form()]
) -> RedirectResponse:
    """Share a memory with a group, or take it back.

    Nothing leaves a DM unless its person shares it, so the author shares only from their own.
    """
    with studio.changing(mind, f"{'shared' if on else 'took back'} memory {memory}") as view:
        db, item, person = view.db, view.memory(memory), view.circle.person
        there = next((each for each in _groups(view, item) if each.mind.id == group), None)
        if there is None or person is None:
            raise DreamkinError("That is no group in which this person is with this character.")
        if on and not there.shared:
            if person != studio.find_author(db) or not shareable(item):
                raise DreamkinError(
                    "Only the person whose DMs these are can share a current memory of theirs."
                )
            name = name_in_group(
                db, there.place.circle, person, get_person(db, person).name, [view.mind.name]
            )
            share_item(db, there.place, there.mind, Speaker(name, person), item, studio.now)
        elif there.shared and not on:
            erase(db, [there.shared.id], studio.now)
    outcome = f"{view.mind.name} may now mention it in" if on else "Taken back from"
    return studio.done(f"{view.path}/memories/{memory}", f"{outcome} {there.name}.")


def _log_as_own(studio: Studio, view: MindView, text: str) -> Message | None:
    """Log a correction in the author's own DMs as their message, so that it outlives what it corrects.

    Elsewhere it rests on the old belief, so that it goes when those who were there erase what they said.
    """
    db, person, circle = view.db, view.circle.person, [view.circle.id]
    known = [*places_in_circles(db, circle, imported=False), *places_in_circles(db, circle)]
    place = next((each for each in known if not each.deleted), None)
    if place is None or person is None or person != studio.find_author(db):
        return None
    return log_command_text(
        db, place.in_story(view.mind.story), get_person(db, person), [view.mind], text, studio.now
    )


def _as_shown(view: MindView, wanted: int, revision: int | None) -> Memory:
    """Read a memory, and refuse if the page that acts on it showed other words."""
    memory = view.memory(wanted)
    if revision not in (None, memory.revision):
        raise DreamkinError(STALE)
    return memory


def _groups(view: MindView, memory: Memory) -> list[_Group]:
    db, person = view.db, view.circle.person
    if person is None:
        return []
    theirs = [reach.mind for reach in open_gate(db, view.mind).reach if reach.since]
    lending = minds_among(db, theirs)
    names = circle_names(db, (each.circle for each in lending))
    return [
        _Group(each, names[each.circle], place, shared_by(db, [each], person).get(memory.id))
        for each in lending
        for place in places_in_circles(db, [each.circle], imported=False)[:1]
    ]
