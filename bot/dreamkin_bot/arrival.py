"""Works out who and where an event comes from, and which characters are there."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.groups.venues import settle
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Origin
from dreamkin_memory.access import inner_gate
from dreamkin_memory.circles import dm_circle, join
from dreamkin_memory.minds import Mind, character_names, enrol, wake
from dreamkin_memory.nicknames import name_in
from dreamkin_memory.people import Person, find_person, meet
from dreamkin_memory.places import Place, characters_in, find_place, get_place, new_place, set_cast
from dreamkin_memory.store.tables.log import messages
from dreamkin_personality.macros import greeting


def arrive(
    db: Connection, installation: Installation, origin: Origin, at: datetime
) -> tuple[Person, Place, list[Mind]]:
    """In a server or group, the person has the name by which they are known there."""
    if origin.venue:
        place = settle(db, origin.place, origin.venue)
        person = find_person(db, origin.account) or meet(db, origin.account, origin.name)
        taken = [*installation.roster.names, *character_names(db)]
        person = Person(person.id, name_in(db, place.circle, person.id, origin.name, taken), person.zone)
    else:
        person = meet(db, origin.account, origin.name)
        place = find_place(db, origin.place) or new_place(
            db, origin.place, person.name, dm_circle(db, person.id)
        )
    if place.circle.person is None:
        for circle in filter(None, (place.circle.id, place.circle.parent)):
            join(db, circle, person.id, at)
    return person, place, gather_cast(db, installation, place, origin.cast)


def gather_cast(
    db: Connection, installation: Installation, place: Place, names: tuple[str, ...] = ()
) -> list[Mind]:
    """The characters named, or else the place's own. A new place gets the default character."""
    present = [] if names else characters_in(db, place)
    if not present:
        chosen = names or (installation.settings.character,)
        owner = get_place(db, place.parent) if place.parent and not names else place
        set_cast(db, owner, [enrol(db, installation.require_character(db, name)) for name in chosen])
        present = characters_in(db, place)
    return [wake(db, character, place.circle.id) for character in present]


def first_greeting(db: Connection, installation: Installation, mind: Mind, person: Person) -> str:
    """How a character opens a DM in which it has heard nothing yet. It is shown, and not logged."""
    met = inner_gate(mind).messages(db, messages.c.circle_id == mind.circle, limit=1)
    return "" if met else greeting(installation.roster.get(mind.name), person.name)
