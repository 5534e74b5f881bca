"""`/admin health`: whether replies are going out and dreams are being dreamt."""

from sqlalchemy import ColumnElement, Connection, Table, func, select, true

from dreamkin_bot.chat.reply.review.critic import critic_health
from dreamkin_bot.commands.admin.audit import audit_admin
from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_bot.safety.crisis import referral_health
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.dreams.journal import failed_scenes
from dreamkin_memory.store.tables.audience import minds, places
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.tables.knowledge import dreams
from dreamkin_memory.store.tables.operations import outbox, unanswered
from dreamkin_memory.work.outbox import OutboxState


def _health(call: Call) -> str:
    """The operator is told of the whole installation, and an admin of this place's circle."""
    with call.installation.store.writing() as db:
        audit_admin(db, call, call.place, "checked the health")
        lines = ["In the whole installation:" if call.operator else f"For the audience of {call.place.name}:"]
        lines += [*_replies(db, call), *_dreams(db, call)]
        if call.operator:
            settings = call.installation.settings
            lines += [
                f"Chat model: {settings.model.name}. Embedder: {settings.embedder.name}.",
                *critic_health(db),
                referral_health(db),
            ]
    return "\n".join(lines)


def _replies(db: Connection, call: Call) -> list[str]:
    within = select(places.c.id).where(_own(call, places))

    def rows(table: Table, *conditions: ColumnElement[bool]) -> int:
        return db.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    owed = rows(unanswered, unanswered.c.place_id.in_(within))
    failing = rows(places, _own(call, places), places.c.failures > 0)
    sent, waiting, failed = (
        rows(outbox, outbox.c.place_id.in_(within), outbox.c.state == state)
        for state in (OutboxState.SENT, OutboxState.WAITING, OutboxState.FAILED)
    )
    return [
        f"Answers owed: {owed:,}."
        + (f" The model is failing in {count(failing, 'place')}." if failing else ""),
        f"Messages sent in the last day: {sent:,}; waiting to be sent: {waiting:,}; given up on: {failed:,}.",
    ]


def _dreams(db: Connection, call: Call) -> list[str]:
    totals = select(func.max(dreams.c.at), func.sum(dreams.c.kept), func.sum(dreams.c.dropped))
    last, kept, dropped = db.execute(
        totals.join_from(dreams, minds).where(dreams.c.done, _own(call, minds))
    ).one()
    lines = ["Nothing has been dreamt yet."]
    if last:
        at = last.astimezone(call.zone)
        lines = [
            f"Last dream: {spell_date(at)}, {at:%H:%M}. Memories kept so far: {kept:,}; dropped: {dropped:,}."
        ]
    if failed := {each.scene for each in failed_scenes(db, _own(call, scenes))}:
        lines.append(f"{count(len(failed), 'scene')} could not be dreamt, and will be tried again.")
    return lines


def _own(call: Call, table: Table) -> ColumnElement[bool]:
    return true() if call.operator else table.c.circle_id == call.place.circle.id


HEALTH = Command(
    Signature("admin health", "See whether replies and dreams are keeping up", scope=Scope.ADMIN), _health
)
