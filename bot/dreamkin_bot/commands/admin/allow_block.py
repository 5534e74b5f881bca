"""`/admin allow` and `/admin block`: who may use the bot."""

import re
from functools import partial

from sqlalchemy import Connection, select

from dreamkin_bot.commands.admin.audit import audit_admin
from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_bot.safety.access import EVERYWHERE, rule_on
from dreamkin_memory.log.nicknames import nickname_key
from dreamkin_memory.log.people import Address, accounts_of
from dreamkin_memory.log.places import LOCAL
from dreamkin_memory.store.tables.audience import nicknames

_ID = re.compile(r"(?:(discord|telegram):\s*)?([0-9]{1,20})|<@!?([0-9]{1,20})>")
_ROLE = re.compile(r"<@&([0-9]{1,20})>|@everyone")


def _rule(call: Call, *, allowed: bool) -> str:
    """An admin rules for this server or group. The operator's ruling on a person holds everywhere."""
    typed, venue = call.arguments.get("who", "").strip().lower(), call.origin.venue
    server = venue.room.server if venue else None
    with call.installation.store.writing() as db:
        if server and (role := _ROLE.fullmatch(typed)):
            subject, everywhere = Address(server.platform, role[1] or server.outside_id), False
            name = "That role"
        else:
            subject, everywhere = _account(db, call, typed), call.operator
            name = str(subject)
        if not allowed and str(subject) in call.installation.settings.access.operators:
            raise RefusalError("An operator cannot be blocked.")
        for scope in [*([EVERYWHERE] if everywhere else []), *([str(server)] if server else [])]:
            rule_on(db, scope, subject, allowed=allowed)
        audit_admin(db, call, call.place, f"{'allowed' if allowed else 'blocked'} {subject}")
    where = "everywhere" if everywhere else "in this server or group"
    if allowed:
        return f"{name} is allowed {where}."
    return f"{name} is blocked {where}. What they say is neither logged nor answered."


def _account(db: Connection, call: Call, typed: str) -> Address:
    platform, circle = call.origin.place.platform, call.place.circle
    if (found := _ID.fullmatch(typed)) and (found[1] or platform != LOCAL):
        return Address(found[1] or platform, found[2] or found[3])
    named = select(nicknames.c.person_id).filter_by(circle_id=circle.server, likeness=nickname_key(typed))
    person = db.scalar(named) if typed else call.replied_to and call.replied_to.speaker.person
    if here := [each for each in (accounts_of(db, person) if person else ()) if each.platform == platform]:
        return here[0]
    raise RefusalError(
        "Say who: a mention, a role, an id such as telegram:123, or a name that has spoken here."
    )


_WHO = (Option("who", "A person or role: a mention, an id or a name"),)
ACCESS_COMMANDS = (
    Command(
        Signature("admin allow", "Let a person or role use the bot", _WHO, Scope.ADMIN),
        partial(_rule, allowed=True),
    ),
    Command(
        Signature("admin block", "Keep a person or role from using the bot", _WHO, Scope.ADMIN),
        partial(_rule, allowed=False),
    ),
)
