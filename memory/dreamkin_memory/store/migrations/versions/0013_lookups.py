"""Keep what each reply's lookups asked and found, and the order of published facets."""

import sqlalchemy as sa
from alembic import op

revision = "0013_lookups"
down_revision = "0012_stories"


def upgrade() -> None:
    op.create_table(
        "lookups",
        sa.Column("reply_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["reply_id"], ["messages.id"], name="fk_lookups_reply_id"),
        sa.PrimaryKeyConstraint("reply_id", "position", name="pk_lookups"),
    )
    op.add_column("published_facets", sa.Column("position", sa.Integer(), nullable=False, server_default="0"))
