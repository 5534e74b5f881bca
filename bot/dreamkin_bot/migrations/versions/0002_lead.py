"""Spending."""

import sqlalchemy as sa
from alembic import op

from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

revision = "lead"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "calls",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False, index=True),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), sa.ForeignKey("people.id")),
        sa.Column("server_id", sa.Integer(), sa.ForeignKey("circles.id")),
        sa.Column("tokens_read", sa.Integer(), nullable=False),
        sa.Column("tokens_written", sa.Integer(), nullable=False),
        sa.Column("money", sa.Float()),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Index("ix_calls_person_id_at", "person_id", "at"),
        sa.Index("ix_calls_server_id_at", "server_id", "at"),
        **NEVER_REUSE_IDS,
    )
