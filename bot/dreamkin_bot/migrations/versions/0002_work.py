"""Leases, and what the gateway, the workers and the scheduler pass to each other."""

import sqlalchemy as sa
from alembic import op

revision = "work"
down_revision = "0001"


def upgrade() -> None:
    for name in ("heard_at", "vouched_at", "retry_at"):
        op.add_column("unanswered", sa.Column(name, sa.DateTime()))
    op.add_column("unanswered", sa.Column("drafts", sa.Integer(), nullable=False, server_default="0"))
    for name in ("heard_at", "ended_at"):
        op.add_column("outbox", sa.Column(name, sa.DateTime()))
    op.add_column("outbox", sa.Column("once", sa.Boolean()))
    op.create_index(op.f("ix_outbox_ended_at"), "outbox", ["ended_at"])
    op.create_table(
        "looks",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_looks_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_looks_place_id")),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_looks")),
    )
    op.create_table(
        "sleepers",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("called", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_sleepers_circle_id")),
        sa.PrimaryKeyConstraint("circle_id", name=op.f("pk_sleepers")),
    )
    op.create_table(
        "holders",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_holders")),
    )
    op.create_table(
        "leases",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Integer(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "subject", name=op.f("pk_leases")),
    )
