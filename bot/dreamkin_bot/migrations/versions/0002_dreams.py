"""Memories in full, and their graph."""

import sqlalchemy as sa
from alembic import op

from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

revision = "dreams"
down_revision = "0001"


def upgrade() -> None:
    op.drop_table("dreams")
    op.drop_table("memories")
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("form", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=True),
        sa.Column("about", sa.Text(), nullable=True),
        sa.Column("provenance", sa.Text(), nullable=False),
        sa.Column("told_by", sa.Text(), nullable=True),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("significance", sa.Float(), nullable=False),
        sa.Column("said_at", sa.DateTime(), nullable=False),
        sa.Column("first_said_at", sa.DateTime(), nullable=False),
        sa.Column("dreamt_at", sa.DateTime(), nullable=True),
        sa.Column("day", sa.Date(), nullable=True),
        sa.Column("span", sa.Text(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("times", sa.Integer(), nullable=False),
        sa.Column("recalls", sa.Integer(), nullable=False),
        sa.Column("recalled_at", sa.DateTime(), nullable=True),
        sa.Column("exact", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("superseded_by", sa.Integer(), nullable=True),
        sa.Column("superseded_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_memories_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_memories_mind_id")),
        sa.ForeignKeyConstraint(["superseded_by"], ["items.id"], name=op.f("fk_memories_superseded_by")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memories")),
    )
    op.create_index(op.f("ix_memories_mind_id"), "memories", ["mind_id"], unique=False)
    op.create_index(op.f("ix_memories_superseded_by"), "memories", ["superseded_by"], unique=False)
    op.create_table(
        "conflicts",
        sa.Column("earlier_id", sa.Integer(), nullable=False),
        sa.Column("later_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["earlier_id"], ["memories.id"], name=op.f("fk_conflicts_earlier_id")),
        sa.ForeignKeyConstraint(["later_id"], ["memories.id"], name=op.f("fk_conflicts_later_id")),
        sa.PrimaryKeyConstraint("earlier_id", "later_id", name=op.f("pk_conflicts")),
    )
    op.create_index(op.f("ix_conflicts_later_id"), "conflicts", ["later_id"], unique=False)
    op.create_table(
        "entities",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_entities_mind_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_entities")),
        **NEVER_REUSE_IDS,
    )
    op.create_table(
        "mentions",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("entity_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["entity_id"], ["entities.id"], name=op.f("fk_mentions_entity_id")),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], name=op.f("fk_mentions_memory_id")),
        sa.PrimaryKeyConstraint("memory_id", "key", name=op.f("pk_mentions")),
    )
    op.create_index(op.f("ix_mentions_entity_id"), "mentions", ["entity_id"], unique=False)
    op.create_index(op.f("ix_mentions_key"), "mentions", ["key"], unique=False)
    op.create_table(
        "relations",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("subject_id", sa.Integer(), nullable=False),
        sa.Column("object_id", sa.Integer(), nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], name=op.f("fk_relations_memory_id")),
        sa.ForeignKeyConstraint(["object_id"], ["entities.id"], name=op.f("fk_relations_object_id")),
        sa.ForeignKeyConstraint(["subject_id"], ["entities.id"], name=op.f("fk_relations_subject_id")),
        sa.PrimaryKeyConstraint("memory_id", "subject_id", "object_id", name=op.f("pk_relations")),
    )
    op.create_table(
        "bars",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_bars_item_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_bars_mind_id")),
        sa.PrimaryKeyConstraint("item_id", "mind_id", name=op.f("pk_bars")),
    )
    op.create_table(
        "dreams",
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("through_id", sa.Integer(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("kept", sa.Integer(), nullable=False),
        sa.Column("dropped", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_dreams_mind_id")),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name=op.f("fk_dreams_scene_id")),
        sa.PrimaryKeyConstraint("scene_id", "mind_id", "revision", name=op.f("pk_dreams")),
    )
    op.create_index(op.f("ix_dreams_mind_id"), "dreams", ["mind_id"], unique=False)
    op.create_table(
        "reflections",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("through_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_reflections_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", "stage", name=op.f("pk_reflections")),
    )
