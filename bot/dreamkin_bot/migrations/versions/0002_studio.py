"""Publications, and consent to them."""

import sqlalchemy as sa
from alembic import op

revision = "studio"
down_revision = "0001"


def _key(table: str, column: str, other: str) -> sa.Column[int]:
    link = sa.ForeignKey(f"{other}.id", name=op.f(f"fk_{table}_{column}"))
    return sa.Column(column, sa.Integer(), link, nullable=False)


def upgrade() -> None:
    op.create_table(
        "publications",
        _key("publications", "item_id", "items"),
        _key("publications", "mind_id", "minds"),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("item_id", "mind_id", name=op.f("pk_publications")),
    )
    op.create_table(
        "published_voices",
        _key("published_voices", "item_id", "items"),
        _key("published_voices", "person_id", "people"),
        _key("published_voices", "circle_id", "circles"),
        sa.PrimaryKeyConstraint("item_id", "person_id", "circle_id", name=op.f("pk_published_voices")),
    )
    op.create_table(
        "published_facets",
        _key("published_facets", "character_id", "characters"),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("character_id", "digest", name=op.f("pk_published_facets")),
    )
    op.create_table(
        "diary_consents",
        _key("diary_consents", "person_id", "people"),
        _key("diary_consents", "circle_id", "circles"),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("person_id", "circle_id", name=op.f("pk_diary_consents")),
    )
