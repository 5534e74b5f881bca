"""Remember lines left out of the diary and facets taken down, and have what is published checked again."""

import sqlalchemy as sa
from alembic import op

revision = "0004_left_out"
down_revision = "0003_servers"


def upgrade() -> None:
    op.create_table(
        "left_out_lines",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_left_out_lines_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_left_out_lines"),
    )
    op.add_column("publications", sa.Column("checked_revision", sa.Integer()))
    op.add_column(
        "published_facets", sa.Column("taken_down", sa.Boolean(), nullable=False, server_default=sa.false())
    )
