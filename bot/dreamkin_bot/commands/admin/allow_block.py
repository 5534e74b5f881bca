"""`/admin allow` and `/admin block`: who may use the bot."""

import re
from functools import partial

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import EVERYWHERE, Address, Connection, accounts_of, person_called, rule_on

_ID = re.compile(r"(?:(discord|telegram):\s*)?([0-9]{1,20})|<@!?([0-9]{1,20})>")
_ROLE = re.compile(r"<@&([0-9]{1,20})>|@everyone")


def _rule(call: Call, *, allowed: bool) -> str:
    """Allow or block a person or a role.

    An admin rules for this server or group. The operator's ruling on a person holds everywhere.
    """
    server = call.origin.venue.room.server if call.origin.venue else None
    with call.store.writing() as db:
        subject, is_role = find_subject(db, call)
        name, everywhere = _("That role") if is_role else str(subject), call.operator and not is_role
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
    return f"{blocked} " + _("What they say is neither logged nor answered.")


def find_subject(db: Connection, call: Call) -> tuple[Address, bool]:
    """Find whom a command names, and say whether that is a role."""
    typed, venue = call.arguments.get("who", "").strip().lower(), call.origin.venue
    if venue and (role := _ROLE.fullmatch(typed)):
        return Address(venue.room.server.platform, role[1] or venue.room.server.outside_id), True
    return _account(db, call, typed), False


def _account(db: Connection, call: Call, typed: str) -> Address:
    platform, circle = call.origin.place.platform, call.place.circle
    if (found := _ID.fullmatch(typed)) and (found[1] or not call.origin.local):
        return Address(found[1] or platform, found[2] or found[3])
    person = person_called(db, circle, typed) if typed else call.replied_to and call.replied_to.speaker.person
    if here := [each for each in (accounts_of(db, person) if person else ()) if each.platform == platform]:
        return here[0]
    raise RefusalError(
        _("Say who: a mention, a role, an id such as telegram:123, or a name that has spoken here.")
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
