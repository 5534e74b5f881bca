"""What each mind has lately brought up."""

import sqlalchemy as sa
from alembic import op

revision = "recall"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "callbacks",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("voiced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_callbacks_item_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_callbacks_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", "item_id", name=op.f("pk_callbacks")),
    )
    op.create_index(op.f("ix_callbacks_item_id"), "callbacks", ["item_id"])
