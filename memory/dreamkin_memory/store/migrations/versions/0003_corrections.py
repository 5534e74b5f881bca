"""Mark the beliefs that a person, and not a dream, replaced: as never true, or as changed."""

import sqlalchemy as sa
from alembic import op

revision = "0003_corrections"
down_revision = "0002_marks"


def upgrade() -> None:
    op.add_column("memories", sa.Column("corrected", sa.Text()))
