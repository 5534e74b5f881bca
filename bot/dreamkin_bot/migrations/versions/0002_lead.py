"""Find shelves and libraries without reading every circle."""

from alembic import op

revision = "lead"
down_revision = "0001"


def upgrade() -> None:
    op.create_index("ix_circles_kind", "circles", ["kind"])
