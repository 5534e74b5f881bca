"""`/admin allow` and `/admin block`: who may use the bot."""

import re
from functools import partial

from dreamkin_bot.commands.admin.audit import Action, audit_admin, name_of
from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.config.settings import PLATFORMS
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    EVERYWHERE,
    Address,
    Connection,
    accounts_of,
    name_key,
    person_called,
    rule_on,
)

_ID = re.compile(rf"(?:({'|'.join(PLATFORMS)}):\s*)?([0-9]{{1,20}})|<@!?([0-9]{{1,20}})>")
_ROLE = re.compile(r"<@&([0-9]{1,20})>|@everyone")


def _rule(call: Call, *, allowed: bool) -> str:
    """Allow or block a person or a role.

    An admin rules for this server or group. The operator's ruling on a person holds everywhere.
    """
    server = call.origin.venue.room.server if call.origin.venue else None
    with call.store.writing() as db:
        subject, is_role = find_subject(db, call)
        name = _("That role") if is_role else name_of(db, call, subject)
        everywhere = call.operator and not is_role
        if is_role and not (call.operator or call.origin.admin):  # it may be the moderator's own
            raise RefusalError(
                _("A moderator can block or allow a person. Only an admin can rule on a role.")
            )
        if not allowed and str(subject) in call.settings.access.operators:
            raise RefusalError(_("An operator cannot be blocked."))
        for scope in [*([EVERYWHERE] if everywhere else []), *([str(server)] if server else [])]:
            rule_on(db, scope, subject, allowed=allowed)
        audit_admin(db, call, call.place, Action.ALLOWED if allowed else Action.BLOCKED, subject=subject)
    if allowed:
        return (
            _("{name} is allowed everywhere.", name=name)
            if everywhere
            else _("{name} is allowed in this server or group.", name=name)
        )
    blocked = (
        _("{name} is blocked everywhere.", name=name)
        if everywhere
        else _("{name} is blocked in this server or group.", name=name)
    )
    exception = [] if everywhere else [_("That does not hold for its admins.")]
    return " ".join([blocked, _("What they say is neither logged nor answered."), *exception])


def find_subject(db: Connection, call: Call) -> tuple[Address, bool]:
    """Find whom a command names, and say whether that is a role."""
    typed, venue = call.arguments.get("who", "").strip().lower(), call.origin.venue
    if venue and (role := _ROLE.fullmatch(typed)):
        return Address(venue.room.server.platform, role[1] or venue.room.server.outside_id), True
    wanted = name_key(typed).removeprefix("@")
    roles = [role for role, name in call.origin.server_roles if name_key(name) == wanted]
    if roles and (roles[1:] or person_called(db, call.place.circle, typed)):
        raise RefusalError(_("More than one person or role has that name. Give a mention instead."))
    return (roles[0], True) if roles else (_account(db, call, typed), False)


def _account(db: Connection, call: Call, typed: str) -> Address:
    platform, circle = call.origin.place.platform, call.place.circle
    if (found := _ID.fullmatch(typed)) and (found[1] or not call.origin.local):
        return Address(found[1] or platform, found[2] or found[3])
    person = person_called(db, circle, typed) if typed else call.replied_to and call.replied_to.speaker.person
    if here := [each for each in (accounts_of(db, person) if person else ()) if each.platform == platform]:
        return here[0]
    raise RefusalError(
        _(
            "Say who: a mention, a role, an id such as {id}, or a name that has spoken here.",
            id=f"{platform if platform in PLATFORMS else PLATFORMS[0]}:123",
        )
    )


WHO = (Option("who", N_("A person or role: a mention, an id or a name")),)
ACCESS_COMMANDS = (
    Command(
        Signature("admin allow", N_("Let a person or role use the bot"), WHO, Scope.ADMIN),
        partial(_rule, allowed=True),
    ),
    Command(
        Signature("admin block", N_("Keep a person or role from using the bot"), WHO, Scope.ADMIN),
        partial(_rule, allowed=False),
    ),
)
