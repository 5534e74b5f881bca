"""`/admin audit` reads the audit log, and the other admin commands write to it through `note`."""

from sqlalchemy import Connection, select

from dreamkin_bot.commands.admin.scope import PLACE, inspected_place, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.log.places import Place
from dreamkin_memory.privacy.audit_log import record_audit
from dreamkin_memory.store.tables.audience import audit

_PAGE = 15


def audit_admin(db: Connection, call: Call, place: Place, action: str) -> None:
    at, account = call.installation.clock(), str(call.origin.account)
    record_audit(db, at, account, place.circle.id, f"{action} in {place.address}")


async def _audit(call: Call) -> Answer:
    return await call.installation.store.write(_page, call, await inspected_place(call))


def _page(db: Connection, call: Call, place: Place) -> Answer:
    query = select(audit).order_by(audit.c.id.desc()).limit(_PAGE + 1)
    if not call.operator or "place" in call.arguments:
        query = query.filter_by(circle_id=place.circle.id)
    if "before" in call.arguments:
        query = query.where(audit.c.id < int(call.arguments["before"]))
    rows = db.execute(query).all()
    audit_admin(db, call, place, "read the audit log")
    lines = [
        f"{spell_date(at := row.at.astimezone(call.zone))}, {at:%H:%M}: {row.account} {row.action}"
        for row in rows[:_PAGE]
    ]
    older = (
        [Button("Older", "admin audit", {**call.arguments, "before": str(rows[-2].id)})]
        if rows[_PAGE:]
        else []
    )
    return Answer("\n".join(lines) or "No admin has looked at or changed anything here.", older)


AUDIT = Command(
    Signature("admin audit", "See what admins have looked at and changed", (PLACE,), Scope.ADMIN),
    _audit,
    suggest_scope,
)
