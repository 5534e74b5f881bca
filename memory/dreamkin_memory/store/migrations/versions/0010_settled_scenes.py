"""Mark the scenes of which nothing more is due, so that the search for dreams passes them by."""

import sqlalchemy as sa
from alembic import op

revision = "0010_settled_scenes"
down_revision = "0009_models"


def upgrade() -> None:
    op.add_column("scenes", sa.Column("settled", sa.Integer(), server_default="0", nullable=False))
    unsettled = sa.text("settled != revision")
    op.create_index(
        "ix_scenes_unsettled", "scenes", ["id"], sqlite_where=unsettled, postgresql_where=unsettled
    )
