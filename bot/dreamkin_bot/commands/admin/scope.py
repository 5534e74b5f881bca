"""What an admin may inspect: the places of this server that they can read now, and never a DM."""

from dreamkin_bot.chat.groups import ask_memberships
from dreamkin_bot.chat.name_forms import match_name
from dreamkin_bot.commands.command import Call, RefusalError
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option
from dreamkin_memory import (
    LOCAL,
    Address,
    Connection,
    Mind,
    Place,
    dm_circles,
    find_person,
    live_places,
    minds_in_circle,
    name_key,
    places_in_circles,
    rooms_of_circles,
)

PLACE = Option("place", N_("Another place, by name or id (default: this one)"), suggested=True, named=True)
CHARACTER = Option("character", N_("See it as this one character"), suggested=True, named=True)
_LOOKED_UP = 25  # places whose permissions are asked for at once


async def inspected_place(call: Call) -> Place:
    """Find the place that an admin command names, if the admin may inspect it.

    The answer is the same for a place that is out of reach as for one that does not exist.
    """
    wanted = call.arguments.get("place", "").strip()
    if not wanted:
        return call.place
    known = await call.store.read(_candidates, call, wanted)
    exact = [place for place in known if _key(wanted) in (_key(place.name), *_ids(place))]
    found = await readable_places(call, exact) or await call.store.read(_dms_of, call, wanted)
    if not found:
        raise RefusalError(_("There is no place called {wanted} that you may inspect.", wanted=wanted))
    if len({place.circle for place in found}) > 1:
        choices = ", ".join(str(place.address) for place in found[:10])
        raise RefusalError(
            _(
                "Several places are called {wanted}. Give one of these instead: {choices}.",
                wanted=wanted,
                choices=choices,
            )
        )
    return found[0]


def minds_in(db: Connection, call: Call, place: Place) -> list[Mind]:
    """List every mind that has been in a place's circle, or only the one that the command names."""
    there = [mind for mind in minds_in_circle(db, place.circle.id) if mind.story == place.story]
    name = call.arguments.get("character")
    meant = name and match_name(name, [mind.name for mind in there], call.aliases)
    chosen = [mind for mind in there if name is None or mind.name == meant]
    if not chosen:
        raise RefusalError(
            _("{name} has never been in {place}.", name=name, place=place.name)
            if name
            else _("A character has never been in {place}.", place=place.name)
        )
    return chosen


async def suggest_scope(call: Call, option: str) -> list[str]:
    store = call.store
    if option == PLACE.name:
        known = await store.read(_candidates, call, call.arguments.get("place", ""))
        return [place.name for place in await readable_places(call, known[:_LOOKED_UP])]
    circle = (await inspected_place(call)).circle.id
    return [mind.name for mind in await store.read(minds_in_circle, circle)]


def _candidates(db: Connection, call: Call, typed: str) -> list[Place]:
    if call.operator:
        within = live_places(db)
    elif call.origin.venue:
        server = call.origin.venue.room.server
        within = live_places(db, server.platform, server.outside_id)
    else:
        return []
    key = _key(typed)
    return [place for place in within if key in _key(place.name) or key in _ids(place)]


async def readable_places(call: Call, known: list[Place]) -> list[Place]:
    if call.operator:
        return known
    store = call.store
    theirs = await store.read(rooms_of_circles, [place.circle.id for place in known])
    found = await ask_memberships(store, call.platforms, call.person.id, theirs)
    return [place for place in known if (belonging := found.get(place.circle.id)) and belonging.member]


def _dms_of(db: Connection, call: Call, wanted: str) -> list[Place]:
    """Find a person's DMs. The operator may give a person's account, or in the terminal their name."""
    platform, _, outside_id = name_key(wanted).rpartition(":")
    person = find_person(db, Address(platform or LOCAL, outside_id)) if call.operator else None
    return places_in_circles(db, dm_circles(db, person.id))[:1] if person else []


def _ids(place: Place) -> tuple[str, str]:
    return _key(str(place.address)), _key(place.address.outside_id)


def _key(name: str) -> str:
    return name_key(name).strip("<#>")
