"""Works out who and where an event comes from, and which characters are there."""

from datetime import datetime

from dreamkin_bot.chat.groups import sync_place
from dreamkin_bot.chat.story_parts import narrator_among
from dreamkin_bot.locales.readers import best_locale, server_locales
from dreamkin_bot.platforms.events import Origin
from dreamkin_memory import (
    Connection,
    Locales,
    Mind,
    Person,
    Place,
    cast_of,
    change_server,
    character_names,
    characters_in,
    dm_circle,
    ensure_character,
    ensure_mind,
    ensure_person,
    find_person,
    find_place,
    get_place,
    join_circle,
    locales_of,
    name_in_group,
    new_place,
    note_locale,
    set_cast,
)
from dreamkin_personality.character.roster import Roster


def resolve_origin(
    db: Connection, roster: Roster, default: str, origin: Origin, at: datetime
) -> tuple[Person, Place, list[Mind]]:
    """Find or make the person, the place and the cast behind an event.

    In a server or group, the person has the name by which they are known there.
    """
    if origin.venue:
        place = sync_place(db, origin.place, origin.venue)
        person = find_person(db, origin.account) or ensure_person(db, origin.account, origin.name)
        taken = [*roster.names, *character_names(db)]
        person = Person(
            person.id, name_in_group(db, place.circle, person.id, origin.name, taken), person.zone
        )
    else:
        person = ensure_person(db, origin.account, origin.name)
        place = find_place(db, origin.place) or new_place(
            db, origin.place, person.name, dm_circle(db, person.id), local=origin.local
        )
    _note_locales(db, origin, person)
    if place.circle.person is None:
        for circle in filter(None, (place.circle.id, place.circle.parent)):
            join_circle(db, circle, person.id, at)
    return person, place, ensure_cast(db, roster, default, place, origin.cast)


def locale_at(db: Connection, configured: str | None, origin: Origin, *, public: bool = False) -> str:
    """Choose the locale of what is said in answer to an event, from what the platform reports with it."""
    person, venue = locales_of(db, origin.account), origin.venue
    server = server_locales(db, venue.room.server if venue else None)
    return best_locale(
        configured,
        Locales(person.chosen, origin.locale or person.reported),
        Locales(server.chosen, (venue.locale if venue else None) or server.reported),
        public=public and venue is not None,
    )


def _note_locales(db: Connection, origin: Origin, person: Person) -> None:
    """Keep what the platform reports, for what is said later or by another process."""
    if origin.locale:
        note_locale(db, person.id, origin.locale)
    venue = origin.venue
    if venue and venue.locale and venue.locale != server_locales(db, venue.room.server).reported:
        change_server(db, venue.room.server, platform_locale=venue.locale)


def ensure_cast(
    db: Connection, roster: Roster, default: str, place: Place, names: tuple[str, ...] = ()
) -> list[Mind]:
    """The characters named, or else the place's own. A new place gets the default character.

    A group's story keeps its cast, or a player who joins would bring back whoever was sent out of the scene.
    """
    shared = place.story and place.circle.person is None
    present = [] if names and not shared else characters_in(db, place)
    if not present:
        chosen = names or (default,)
        owner = get_place(db, place.parent) if place.parent and not (names or place.story) else place
        cast = [ensure_character(db, roster.require(db, name)) for name in chosen]
        if place.story and (narrator := narrator_among(cast_of(db, place))):
            cast = list(dict.fromkeys([*cast, narrator.character]))
        set_cast(db, owner, cast)
        present = characters_in(db, place)
    return [ensure_mind(db, character, place.circle.id, place.story) for character in present]
