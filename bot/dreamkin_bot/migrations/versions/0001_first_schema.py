"""The first schema."""

import sqlalchemy as sa
from alembic import op

from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "characters",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_characters")),
        sa.UniqueConstraint("key", name=op.f("uq_characters_key")),
        **NEVER_REUSE_IDS,
    )
    op.create_table(
        "items",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        sa.Column("erased_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_items")),
        **NEVER_REUSE_IDS,
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_people")),
        **NEVER_REUSE_IDS,
    )
    op.create_table(
        "accounts",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_accounts_person_id")),
        sa.PrimaryKeyConstraint("platform", "outside_id", name=op.f("pk_accounts")),
    )
    op.create_index(op.f("ix_accounts_person_id"), "accounts", ["person_id"], unique=False)
    op.create_table(
        "circles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("parent_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["parent_id"], ["circles.id"], name=op.f("fk_circles_parent_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_circles_person_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_circles")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_circles_person_id"), "circles", ["person_id"], unique=False)
    op.create_table(
        "derivations",
        sa.Column("derived_id", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["derived_id"], ["items.id"], name=op.f("fk_derivations_derived_id")),
        sa.ForeignKeyConstraint(["source_id"], ["items.id"], name=op.f("fk_derivations_source_id")),
        sa.PrimaryKeyConstraint("derived_id", "source_id", name=op.f("pk_derivations")),
    )
    op.create_index(op.f("ix_derivations_source_id"), "derivations", ["source_id"], unique=False)
    op.create_table(
        "vectors",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_vectors_item_id")),
        sa.PrimaryKeyConstraint("item_id", "embedder", name=op.f("pk_vectors")),
    )
    op.create_table(
        "memberships",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_memberships_circle_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_memberships_person_id")),
        sa.PrimaryKeyConstraint("person_id", "circle_id", name=op.f("pk_memberships")),
    )
    op.create_table(
        "minds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_minds_character_id")),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_minds_circle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_minds")),
        sa.UniqueConstraint("character_id", "circle_id", name=op.f("uq_minds_character_id_circle_id")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_minds_circle_id"), "minds", ["circle_id"], unique=False)
    op.create_table(
        "places",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_places_circle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_places")),
        sa.UniqueConstraint("platform", "outside_id", name=op.f("uq_places_platform_outside_id")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_places_circle_id"), "places", ["circle_id"], unique=False)
    op.create_table(
        "casts",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_casts_character_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_casts_place_id")),
        sa.PrimaryKeyConstraint("place_id", "character_id", name=op.f("pk_casts")),
    )
    op.create_table(
        "changes",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_changes_item_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_changes_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", "version", "item_id", name=op.f("pk_changes")),
    )
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("provenance", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("significance", sa.Float(), nullable=False),
        sa.Column("said_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_memories_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_memories_mind_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memories")),
    )
    op.create_index(op.f("ix_memories_mind_id"), "memories", ["mind_id"], unique=False)
    op.create_table(
        "scenes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("began_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=False),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_scenes_circle_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_scenes_place_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scenes")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_scenes_circle_id"), "scenes", ["circle_id"], unique=False)
    op.create_index(op.f("ix_scenes_closed"), "scenes", ["closed"], unique=False)
    op.create_index(op.f("ix_scenes_place_id_ended_at"), "scenes", ["place_id", "ended_at"], unique=False)
    op.create_table(
        "dreams",
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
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
    op.create_table(
        "messages",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("character_id", sa.Integer(), nullable=True),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("said_at", sa.DateTime(), nullable=False),
        sa.Column("utc_offset", sa.Integer(), nullable=True),
        sa.Column("outside_id", sa.Text(), nullable=True),
        sa.Column("consent", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_messages_character_id")),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_messages_circle_id")),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_messages_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_messages_person_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_messages_place_id")),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name=op.f("fk_messages_scene_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_messages")),
    )
    op.create_index(op.f("ix_messages_circle_id_said_at"), "messages", ["circle_id", "said_at"], unique=False)
    op.create_index(op.f("ix_messages_person_id"), "messages", ["person_id"], unique=False)
    op.create_index(op.f("ix_messages_place_id_id"), "messages", ["place_id", "id"], unique=False)
    op.create_index(
        op.f("ix_messages_place_id_outside_id"), "messages", ["place_id", "outside_id"], unique=False
    )
    op.create_index(op.f("ix_messages_scene_id"), "messages", ["scene_id"], unique=False)
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=True),
        sa.Column("notice", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("parts_sent", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_outbox_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_outbox_place_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outbox")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_outbox_message_id"), "outbox", ["message_id"], unique=False)
    op.create_index(op.f("ix_outbox_state_place_id"), "outbox", ["state", "place_id"], unique=False)
    op.create_table(
        "summaries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("through_id", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_summaries_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_summaries_mind_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_summaries_place_id")),
        sa.ForeignKeyConstraint(["through_id"], ["messages.id"], name=op.f("fk_summaries_through_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_summaries")),
    )
    op.create_index(op.f("ix_summaries_place_id_mind_id"), "summaries", ["place_id", "mind_id"], unique=False)
    op.create_table(
        "traces",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("prompt_tokens", sa.Integer(), nullable=False),
        sa.Column("forgotten", sa.Integer(), server_default="0", nullable=False),
        sa.Column("remarks", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["messages.id"], name=op.f("fk_traces_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_traces_mind_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_traces")),
    )
    op.create_table(
        "unanswered",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_unanswered_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_unanswered_place_id")),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_unanswered")),
    )
    op.create_index(op.f("ix_unanswered_place_id"), "unanswered", ["place_id"], unique=False)
    op.create_table(
        "witnesses",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_witnesses_message_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_witnesses_mind_id")),
        sa.PrimaryKeyConstraint("message_id", "mind_id", name=op.f("pk_witnesses")),
    )
