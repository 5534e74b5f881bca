"""One memory: why it is believed, and editing, pinning and sharing it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.listing import drop_vectors
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.web.rendering import Id, Typed
from dreamkin_bot.web.studio.context import Here, MindView
from dreamkin_bot.web.studio.mind.publish_pages import still_needed
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import open_gate
from dreamkin_memory.log.circle_names import circle_names
from dreamkin_memory.log.minds import Mind, read_minds
from dreamkin_memory.log.nicknames import name_in_group
from dreamkin_memory.log.people import get_person
from dreamkin_memory.log.places import IMPORTED, Place, read_places
from dreamkin_memory.log.records import Memory, Message, Speaker
from dreamkin_memory.memories.beliefs import belief_history, correct_memory
from dreamkin_memory.memories.storing import pin_memory
from dreamkin_memory.privacy.erasure import Erasure, erase
from dreamkin_memory.privacy.publishing.contributors import contributors_to
from dreamkin_memory.privacy.publishing.flags import not_consenting, publish, published_of
from dreamkin_memory.privacy.sharing import share_item, shareable, shared_by
from dreamkin_memory.store.tables.audience import minds, places

router = APIRouter(prefix="/minds/{mind}/memories/{memory}")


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
            published=published_of(db, view.mind),
            needed=still_needed(
                db, not_consenting(db, contributors_to(db, story.memory, view.mind.circle), author)
            ),
            groups=_groups(view, story.memory),
            own=view.circle.person == author,
            shareable=shareable(story.memory),
        )


@router.post("/edit")
def edit(studio: Here, mind: Id, memory: Id, text: Typed = "") -> RedirectResponse:
    """If it is published, the new wording takes its place in the diary."""
    with studio.changing(mind, f"reworded memory {memory}") as view:
        db, old = view.db, view.memory(memory)
        if require_text(text, MEMORY_LIMIT) == old.text:
            raise DreamkinError("That is how it is worded already, so nothing has changed.")
        new = correct_memory(db, old, text, studio.now)
        if old.id in published_of(db, view.mind):
            publish(db, view.mind, [view.memory(new)], studio.find_author(db), studio.now)
    studio.issue()
    return studio.done(f"{view.path}/memories/{new}", "Reworded. The old wording is kept as a past belief.")


@router.post("/pin")
def set_pin(studio: Here, mind: Id, memory: Id, on: Annotated[bool, Form()]) -> RedirectResponse:
    with studio.changing(mind, f"{'pinned' if on else 'unpinned'} memory {memory}") as view:
        pin_memory(view.db, view.memory(memory).id, pinned=on)
    return studio.done(f"{view.path}/memories/{memory}", "Pinned: it will never fade." if on else "Unpinned.")


@router.post("/share")
def set_shared(
    studio: Here, mind: Id, memory: Id, group: Annotated[int, Form()], on: Annotated[bool, Form()]
) -> RedirectResponse:
    """Nothing leaves a DM unless its person shares it, so the author shares only from their own."""
    erased = Erasure({})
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
            erased = erase(db, [there.shared.id], studio.now)
    drop_vectors(studio.installation, erased.minds)
    outcome = f"{view.mind.name} may now mention it in" if on else "Taken back from"
    return studio.done(f"{view.path}/memories/{memory}", f"{outcome} {there.name}.")


def _groups(view: MindView, memory: Memory) -> list[_Group]:
    db, person = view.db, view.circle.person
    if person is None:
        return []
    theirs = [reach.mind for reach in open_gate(db, view.mind).reach if reach.since]
    lending = read_minds(db, minds.c.id.in_(theirs))
    names = circle_names(db, (each.circle for each in lending))
    return [
        _Group(each, names[each.circle], place, shared_by(db, [each], person).get(memory.id))
        for each in lending
        for place in read_places(db, places.c.circle_id == each.circle, places.c.platform != IMPORTED)[:1]
    ]
