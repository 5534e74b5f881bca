"""Works out who and where an event comes from, and which characters are there."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.chat.groups import sync_place
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.circles import dm_circle, join_circle
from dreamkin_memory.log.minds import Mind, character_names, ensure_character, ensure_mind
from dreamkin_memory.log.nicknames import name_in_group
from dreamkin_memory.log.people import Person, ensure_person, find_person
from dreamkin_memory.log.places import Place, characters_in, find_place, get_place, new_place, set_cast
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_personality.character.macros import greeting


def resolve_origin(
    db: Connection, installation: Installation, origin: Origin, at: datetime
) -> tuple[Person, Place, list[Mind]]:
    """In a server or group, the person has the name by which they are known there."""
    if origin.venue:
        place = sync_place(db, origin.place, origin.venue)
        person = find_person(db, origin.account) or ensure_person(db, origin.account, origin.name)
        taken = [*installation.roster.names, *character_names(db)]
        person = Person(
            person.id, name_in_group(db, place.circle, person.id, origin.name, taken), person.zone
        )
    else:
        person = ensure_person(db, origin.account, origin.name)
        place = find_place(db, origin.place) or new_place(
            db, origin.place, person.name, dm_circle(db, person.id)
        )
    if place.circle.person is None:
        for circle in filter(None, (place.circle.id, place.circle.parent)):
            join_circle(db, circle, person.id, at)
    return person, place, ensure_cast(db, installation, place, origin.cast)


def ensure_cast(
    db: Connection, installation: Installation, place: Place, names: tuple[str, ...] = ()
) -> list[Mind]:
    """The characters named, or else the place's own. A new place gets the default character."""
    present = [] if names else characters_in(db, place)
    if not present:
        chosen = names or (installation.settings.character,)
        owner = get_place(db, place.parent) if place.parent and not names else place
        set_cast(
            db, owner, [ensure_character(db, installation.require_character(db, name)) for name in chosen]
        )
        present = characters_in(db, place)
    return [ensure_mind(db, character, place.circle.id) for character in present]


def first_greeting(db: Connection, installation: Installation, mind: Mind, person: Person) -> str:
    """How a character opens a DM in which it has heard nothing yet. It is shown, and not logged."""
    met = inner_gate(mind).messages(db, messages.c.circle_id == mind.circle, limit=1)
    return "" if met else greeting(installation.roster.get(mind.name), person.name)
