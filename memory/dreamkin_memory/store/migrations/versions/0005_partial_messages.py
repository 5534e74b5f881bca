"""Record which messages on a platform hold a reply that is not finished."""

import sqlalchemy as sa
from alembic import op

revision = "0005_partial_messages"
down_revision = "0004_left_out"


def upgrade() -> None:
    op.add_column("unanswered", sa.Column("stream", sa.Integer()))
    op.add_column("outbox", sa.Column("stream", sa.Integer()))
    op.create_table(
        "partial_messages",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("stream", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("retry_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name="fk_partial_messages_place_id"),
        sa.PrimaryKeyConstraint("place_id", "stream", "part", name="pk_partial_messages"),
    )
