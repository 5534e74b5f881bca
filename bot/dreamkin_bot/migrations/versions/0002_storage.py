"""The register of a Qdrant server's collections."""

import sqlalchemy as sa
from alembic import op

revision = "storage"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("used_at", sa.DateTime(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_collections_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_collections")),
    )
