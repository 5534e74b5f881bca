"""Keep what dreams could not verify, and what each of their calls saw."""

import sqlalchemy as sa
from alembic import op

revision = "0011_doubts"
down_revision = "0010_settled_scenes"


def upgrade() -> None:
    op.create_table(
        "doubted_memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("memory", sa.JSON(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name="fk_doubted_memories_id"),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name="fk_doubted_memories_mind_id"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_doubted_memories_person_id"),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name="fk_doubted_memories_scene_id"),
        sa.PrimaryKeyConstraint("id", name="pk_doubted_memories"),
    )
    op.create_index("ix_doubted_memories_mind_id", "doubted_memories", ["mind_id"])
    op.create_table(
        "call_inputs",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("call", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_call_inputs_item_id"),
        sa.PrimaryKeyConstraint("item_id", "call", name="pk_call_inputs"),
    )
    op.create_table(
        "call_memories",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("call", sa.Integer(), nullable=False),
        sa.Column("recheck", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], name="fk_call_memories_memory_id"),
        sa.PrimaryKeyConstraint("memory_id", name="pk_call_memories"),
    )
    op.create_index("ix_call_memories_call", "call_memories", ["call"])
    op.create_index("ix_call_memories_recheck", "call_memories", ["recheck"])
