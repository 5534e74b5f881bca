"""Decides who may use the bot, before anything of theirs is stored or any model is called."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select

from dreamkin_bot.chat.groups import place_settings
from dreamkin_bot.config.chat_sections import AccessSettings
from dreamkin_bot.platforms.events import Origin
from dreamkin_memory.log.people import Address, accounts_of, find_person
from dreamkin_memory.log.places import LOCAL, find_place
from dreamkin_memory.store.tables.audience import admissions, memberships, places

EVERYWHERE = ""

_RULINGS = select(admissions.c.allowed).where(
    admissions.c.server == bindparam("server"), admissions.c.subject.in_(bindparam("subjects"))
)
_IN_USE = (
    select(places.c.id)
    .where(
        places.c.platform == bindparam("platform"),
        places.c.server == bindparam("outside_id"),
        places.c.enabled,
    )
    .limit(1)
)
_MEMBER = (
    select(memberships.c.circle_id)
    .where(
        memberships.c.person_id == bindparam("person"),
        memberships.c.circle_id == places.c.circle_id,
        places.c.enabled,
        (places.c.platform + ":" + places.c.server).not_in(
            select(admissions.c.server).where(
                admissions.c.subject.in_(bindparam("names")), ~admissions.c.allowed
            )
        ),
    )
    .limit(1)
)


@dataclass(frozen=True)
class Access:
    operator: bool = False
    blocked: bool = False
    welcome: bool = False  # they may talk here
    admin: bool = False  # they may run the bot in this server or group


def turned_away(origin: Origin, access: Access) -> str:
    if access.blocked:
        return "You have been blocked from using this bot here."
    if origin.venue:
        return (
            "This bot is not switched on here. Its operator, or an admin whom they have allowed, "
            f"can use /admin place on. Your id is {origin.account}."
        )
    return f"This bot is private. To be let in, give its operator your id: {origin.account}"


def access_of(db: Connection, settings: AccessSettings, origin: Origin) -> Access:
    """Being let in follows a person across linked accounts, as does being blocked. Operating does not."""
    enabled = _is_enabled(db, origin)
    if origin.place.platform == LOCAL or str(origin.account) in settings.operators:
        return Access(operator=True, welcome=enabled or origin.venue is None, admin=True)
    person = find_person(db, origin.account)
    names = set(map(str, accounts_of(db, person.id) if person else [origin.account]))
    everywhere = _rulings(db, EVERYWHERE, names)
    if False in everywhere:
        return Access(blocked=True)
    trusted = settings.everyone or bool(everywhere or names & {*settings.allowed, *settings.operators})
    if origin.venue is None:
        theirs = {"person": person and person.id, "names": list(names)}
        return Access(welcome=trusted or bool(db.scalar(_MEMBER, theirs)))
    server = origin.venue.room.server
    # A ruling on a person outranks those on their roles, of which one that allows is enough.
    rulings = _rulings(db, str(server), names) or _rulings(db, str(server), set(map(str, origin.roles)))
    if rulings == {False} and not origin.admin:
        return Access(blocked=True)
    return Access(welcome=enabled, admin=origin.admin and (trusted or bool(db.scalar(_IN_USE, vars(server)))))


def rule_on(db: Connection, server: str, subject: Address, *, allowed: bool) -> None:
    db.execute(delete(admissions).filter_by(server=server, subject=str(subject)))
    db.execute(insert(admissions).values(server=server, subject=str(subject), allowed=allowed))


def _rulings(db: Connection, server: str, subjects: set[str]) -> set[bool]:
    return set(db.scalars(_RULINGS, {"server": server, "subjects": list(subjects)}))


def _is_enabled(db: Connection, origin: Origin) -> bool:
    if origin.venue is None:
        return False
    parent = origin.venue.parent
    place = find_place(db, origin.place) or (find_place(db, parent[0]) if parent else None)
    return bool(place and place_settings(db, place).enabled)
