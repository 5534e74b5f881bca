"""`/admin audit` reads the audit log, and the other admin commands write to it through `audit_admin`."""

from dreamkin_bot.commands.admin.scope import PLACE, inspected_place, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command
from dreamkin_bot.locales.catalogue import N_, _, long_date
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_memory import Connection, Place, read_audit, record_audit

_PAGE = 15


def audit_admin(db: Connection, call: Call, place: Place, action: str) -> None:
    at, account = call.clock(), str(call.origin.account)
    record_audit(db, at, account, place.circle.id, f"{action} in {place.address}")


async def _audit(call: Call) -> Answer:
    return await call.store.write(_page, call, await inspected_place(call))


def _page(db: Connection, call: Call, place: Place) -> Answer:
    circle = None if call.operator and "place" not in call.arguments else place.circle.id
    rows = read_audit(db, _PAGE + 1, circle=circle, before=int(call.arguments.get("before", 0)))
    audit_admin(db, call, place, "read the audit log")
    lines = [
        f"{long_date(at := row.at.astimezone(call.zone))}, {at:%H:%M}: {row.account} {row.action}"
        for row in rows[:_PAGE]
    ]
    older = (
        [Button(_("Older"), "admin audit", {**call.arguments, "before": str(rows[-2].id)})]
        if rows[_PAGE:]
        else []
    )
    return Answer("\n".join(lines) or _("No admin has looked at or changed anything here."), older)


AUDIT = Command(
    Signature("admin audit", N_("See what admins have looked at and changed"), (PLACE,), Scope.ADMIN),
    _audit,
    suggest_scope,
)
