"""Mark the beliefs that a person, and not a dream, replaced: as never true, or as changed."""

import sqlalchemy as sa
from alembic import op

revision = "0007_corrections"
down_revision = "0006_audit_details"


def upgrade() -> None:
    op.add_column("memories", sa.Column("corrected", sa.Text()))
