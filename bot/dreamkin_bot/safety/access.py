"""Decides who may use the bot, before anything of theirs is stored or any model is called."""

from dataclasses import dataclass

from dreamkin_bot.config.chat_sections import AccessSettings
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.platforms.events import Origin
from dreamkin_memory import (
    EVERYWHERE,
    Connection,
    accounts_of,
    find_person,
    find_place,
    is_in_use,
    is_member_anywhere,
    place_settings,
    rulings_on,
    server_settings,
)

ROLE = "role "  # marks a role among a server's moderators


@dataclass(frozen=True)
class Access:
    operator: bool = False
    blocked: bool = False
    welcome: bool = False  # they may talk here
    admin: bool = False  # they may run the bot in this server or group
    moderator: bool = False  # they may quiet, block and erase there


def turned_away(origin: Origin, access: Access) -> str:
    if access.blocked:
        return _("You have been blocked from using this bot here.")
    if origin.venue:
        return _(
            "This bot is not switched on here. Its operator, or an admin whom they have allowed, "
            "can use /admin place on. Your id is {account}.",
            account=origin.account,
        )
    return _(
        "This bot is private. To be let in, give its operator your id: {account}", account=origin.account
    )


def access_of(db: Connection, settings: AccessSettings, origin: Origin) -> Access:
    """Work out what someone may do where they are.

    Being let in follows a person across linked accounts, as does being blocked. Operating does not.
    """
    enabled = _is_enabled(db, origin)
    if origin.local or str(origin.account) in settings.operators:
        return Access(operator=True, welcome=enabled or origin.venue is None, admin=True)
    person = find_person(db, origin.account)
    names = set(map(str, accounts_of(db, person.id) if person else [origin.account]))
    everywhere = rulings_on(db, EVERYWHERE, names)
    if False in everywhere:
        return Access(blocked=True)
    trusted = settings.everyone or bool(everywhere or names & {*settings.allowed, *settings.operators})
    if origin.venue is None:
        if trusted or origin.invited:
            return Access(welcome=True)
        return Access(
            welcome=settings.members_dms and is_member_anywhere(db, person.id if person else None, names)
        )
    server = origin.venue.room.server
    # A ruling on a person outranks those on their roles, of which one that allows is enough.
    rulings = rulings_on(db, str(server), names) or rulings_on(db, str(server), set(map(str, origin.roles)))
    if rulings == {False} and not origin.admin:
        return Access(blocked=True)
    return Access(
        welcome=enabled,
        admin=origin.admin and (trusted or is_in_use(db, server)),
        moderator=not {*names, *(f"{ROLE}{role}" for role in origin.roles)}.isdisjoint(
            server_settings(db, server).moderators
        ),
    )


def _is_enabled(db: Connection, origin: Origin) -> bool:
    if origin.venue is None or origin.venue.hidden:
        return False
    parent = origin.venue.parent
    place = find_place(db, origin.place) or (find_place(db, parent[0]) if parent else None)
    return bool(place and place_settings(db, place).enabled)
