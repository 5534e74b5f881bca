"""One memory: why it is believed, and editing, pinning and sharing it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.remembering.finding import require_text
from dreamkin_bot.commands.remembering.remember import MEMORY_LIMIT
from dreamkin_bot.erasing import drop_vectors
from dreamkin_bot.publishing.flags import publish, published_of, unwilling
from dreamkin_bot.publishing.voices import voices_in
from dreamkin_bot.studio.naming import circle_names
from dreamkin_bot.studio.pages.publishing import still_needed
from dreamkin_bot.studio.session import Here, Sight
from dreamkin_bot.web.pages import Id, Typed
from dreamkin_memory.access import open_gate
from dreamkin_memory.beliefs import correct, history
from dreamkin_memory.erasure import Erasure, erase
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.ids import ItemId
from dreamkin_memory.memories import pin
from dreamkin_memory.minds import Mind, read_minds
from dreamkin_memory.nicknames import name_in
from dreamkin_memory.people import get_person
from dreamkin_memory.places import IMPORTED, Place, read_places
from dreamkin_memory.records import Memory, Message, Speaker
from dreamkin_memory.sharing import share, shareable, shared_by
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
    with studio.looking(mind, f"memory {memory}") as sight:
        db, author = sight.db, studio.find_author(sight.db)
        story = history(db, sight.gate, ItemId(memory))
        if story is None:
            raise HTTPException(404)
        return studio.show(
            "memory",
            sight=sight,
            story=story,
            limit=MEMORY_LIMIT,
            published=published_of(db, sight.mind),
            needed=still_needed(db, unwilling(db, voices_in(db, story.memory, sight.mind.circle), author)),
            groups=_groups(sight, story.memory),
            own=sight.circle.person == author,
            shareable=shareable(story.memory),
        )


@router.post("/edit")
def edit(studio: Here, mind: Id, memory: Id, text: Typed = "") -> RedirectResponse:
    """If it is published, the new wording takes its place in the diary."""
    with studio.changing(mind, f"reworded memory {memory}") as sight:
        db, old = sight.db, sight.memory(memory)
        if require_text(text, MEMORY_LIMIT) == old.text:
            raise DreamkinError("That is how it is worded already, so nothing has changed.")
        new = correct(db, old, text, studio.now)
        if old.id in published_of(db, sight.mind):
            publish(db, sight.mind, [sight.memory(new)], studio.find_author(db), studio.now)
    studio.issue()
    return studio.done(f"{sight.path}/memories/{new}", "Reworded. The old wording is kept as a past belief.")


@router.post("/pin")
def set_pin(studio: Here, mind: Id, memory: Id, on: Annotated[bool, Form()]) -> RedirectResponse:
    with studio.changing(mind, f"{'pinned' if on else 'unpinned'} memory {memory}") as sight:
        pin(sight.db, sight.memory(memory).id, pinned=on)
    return studio.done(
        f"{sight.path}/memories/{memory}", "Pinned: it will never fade." if on else "Unpinned."
    )


@router.post("/share")
def set_shared(
    studio: Here, mind: Id, memory: Id, group: Annotated[int, Form()], on: Annotated[bool, Form()]
) -> RedirectResponse:
    """Nothing leaves a DM unless its person shares it, so the author shares only from their own."""
    erased = Erasure({})
    with studio.changing(mind, f"{'shared' if on else 'took back'} memory {memory}") as sight:
        db, item, person = sight.db, sight.memory(memory), sight.circle.person
        there = next((each for each in _groups(sight, item) if each.mind.id == group), None)
        if there is None or person is None:
            raise DreamkinError("That is no group in which this person is with this character.")
        if on and not there.shared:
            if person != studio.find_author(db) or not shareable(item):
                raise DreamkinError(
                    "Only the person whose DMs these are can share a current memory of theirs."
                )
            name = name_in(db, there.place.circle, person, get_person(db, person).name, [sight.mind.name])
            share(db, there.place, there.mind, Speaker(name, person), item, studio.now)
        elif there.shared and not on:
            erased = erase(db, [there.shared.id], studio.now)
    drop_vectors(studio.installation, erased.minds)
    outcome = f"{sight.mind.name} may now mention it in" if on else "Taken back from"
    return studio.done(f"{sight.path}/memories/{memory}", f"{outcome} {there.name}.")


def _groups(sight: Sight, memory: Memory) -> list[_Group]:
    db, person = sight.db, sight.circle.person
    if person is None:
        return []
    theirs = [reach.mind for reach in open_gate(db, sight.mind).reach if reach.since]
    lending = read_minds(db, minds.c.id.in_(theirs))
    names = circle_names(db, (each.circle for each in lending))
    return [
        _Group(each, names[each.circle], place, shared_by(db, [each], person).get(memory.id))
        for each in lending
        for place in read_places(db, places.c.circle_id == each.circle, places.c.platform != IMPORTED)[:1]
    ]
