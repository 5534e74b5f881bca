"""Store as marks what format 1 told by a platform's name, or by how a text was worded."""

import re
from itertools import takewhile

import sqlalchemy as sa
from alembic import op

revision = "0002_marks"
down_revision = "0.1"

_NOTICES = {
    "referral": "If you are thinking of hurting yourself",
    "cannot see": "I can't see pictures",
    "cannot hear": "I can't hear voice notes",
}
_REMARKS = {"lookup": ("Used ",), "review": ("A draft was rejected", "The critic", "No draft passed")}
_ATTACHMENT = re.compile(r"\[(image|voice note|sticker|GIF|file)(: .*)?\]")
_PERCEIVED = re.compile(r"\[(image: (?!not seen)|voice note: (?!not heard))")


def upgrade() -> None:
    _mark_local_places()
    _mark_notices()
    _mark_remarks()
    _mark_attachments()


def _mark_local_places() -> None:
    op.add_column("places", sa.Column("local", sa.Boolean(), nullable=False, server_default=sa.false()))
    places = sa.table("places", sa.column("platform"), sa.column("local", sa.Boolean))
    op.execute(places.update().where(places.c.platform == "terminal").values(local=True))


def _mark_notices() -> None:
    op.add_column("outbox", sa.Column("kind", sa.Text()))
    outbox = sa.table("outbox", sa.column("notice", sa.Text), sa.column("kind", sa.Text))
    for kind, opening in _NOTICES.items():
        op.execute(outbox.update().where(outbox.c.notice.startswith(opening)).values(kind=kind))


def _mark_remarks() -> None:
    op.add_column("traces", sa.Column("remark_kinds", sa.JSON()))
    traces = sa.table(
        "traces", sa.column("id"), sa.column("remarks", sa.JSON), sa.column("remark_kinds", sa.JSON)
    )
    db, after = op.get_bind(), 0
    marking = traces.update().where(traces.c.id == sa.bindparam("trace"))
    page = sa.select(traces.c.id, traces.c.remarks).order_by(traces.c.id).limit(5000)
    while rows := db.execute(page.where(traces.c.id > after)).all():
        db.execute(
            marking, [{"trace": row.id, "remark_kinds": list(map(_kind_of, row.remarks))} for row in rows]
        )
        after = rows[-1].id


def _kind_of(remark: str) -> str:
    return next((kind for kind, openings in _REMARKS.items() if remark.startswith(openings)), "prompt")


def _mark_attachments() -> None:
    attachments = op.create_table(
        "attachments",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("lines", sa.Integer(), nullable=False),
        sa.Column("perceived", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_attachments_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_attachments"),
    )
    messages = sa.table("messages", sa.column("id"), sa.column("character_id"), sa.column("text", sa.Text))
    candidates = sa.select(messages.c.id, messages.c.text).where(
        messages.c.character_id.is_(None), messages.c.text.endswith("]")
    )
    marks = [
        {"message_id": row.id, "lines": len(lines), "perceived": any(map(_PERCEIVED.match, lines))}
        for row in op.get_bind().execute(candidates).all()
        if (lines := list(takewhile(_ATTACHMENT.fullmatch, reversed(row.text.split("\n")))))
    ]
    op.bulk_insert(attachments, marks)
