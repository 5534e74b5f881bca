"""Growth and seeded memories."""

import sqlalchemy as sa
from alembic import op

revision = "growth"
down_revision = "0001"


def _link(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"))


def upgrade() -> None:
    op.create_table(
        "growth_steps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("body", sa.JSON(), nullable=False),
        _link("growth_steps", "id", "items"),
        _link("growth_steps", "mind_id", "minds"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_growth_steps")),
    )
    op.create_index(op.f("ix_growth_steps_mind_id_kind"), "growth_steps", ["mind_id", "kind"])
    op.create_table(
        "grown_scenes",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        _link("grown_scenes", "mind_id", "minds"),
        _link("grown_scenes", "scene_id", "scenes"),
        sa.PrimaryKeyConstraint("mind_id", "scene_id", name=op.f("pk_grown_scenes")),
    )
    op.create_table(
        "growth_states",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("frozen", sa.Boolean(), nullable=False),
        sa.Column("looked_at", sa.DateTime(), nullable=True),
        _link("growth_states", "mind_id", "minds"),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_growth_states")),
    )
    op.create_table(
        "sheets",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("retired", sa.JSON(), nullable=False),
        _link("sheets", "mind_id", "minds"),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_sheets")),
    )
    op.create_table(
        "seeds",
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Integer(), nullable=False),
        _link("seeds", "character_id", "characters"),
        _link("seeds", "memory_id", "items"),
        sa.PrimaryKeyConstraint("character_id", "digest", name=op.f("pk_seeds")),
    )
