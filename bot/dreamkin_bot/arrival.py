"""Works out who and where an event comes from, and which characters are there."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Origin
from dreamkin_memory.circles import dm_circle, join
from dreamkin_memory.minds import Mind, enrol
from dreamkin_memory.people import Person, meet
from dreamkin_memory.places import Place, cast_of, find_place, new_place, set_cast


def arrive(
    db: Connection, installation: Installation, origin: Origin, at: datetime
) -> tuple[Person, Place, list[Mind]]:
    person = meet(db, origin.account, origin.name)
    place = find_place(db, origin.place) or new_place(db, origin.place, person.name, dm_circle(db, person.id))
    if place.circle.person is None:
        join(db, place.circle.id, person.id, at)
    cast = [] if origin.cast else cast_of(db, place)
    if not cast:
        names = origin.cast or (installation.settings.character,)
        cast = set_cast(db, place, [enrol(db, installation.require_character(db, name)) for name in names])
    return person, place, cast
