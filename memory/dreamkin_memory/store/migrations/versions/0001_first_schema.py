"""The schema of release 0.1."""

import sqlalchemy as sa
from alembic import op

from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

revision = "0.1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "admissions",
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("allowed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("server", "subject", name=op.f("pk_admissions")),
    )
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
        "holders",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_holders")),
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
        "leases",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Integer(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "subject", name=op.f("pk_leases")),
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
        "referrals",
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("month", name=op.f("pk_referrals")),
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
    op.create_index(op.f("ix_circles_kind"), "circles", ["kind"], unique=False)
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
        "link_codes",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_link_codes_person_id")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_link_codes")),
    )
    op.create_table(
        "preferences",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("adult", sa.Boolean(), nullable=False),
        sa.Column("checkins", sa.Boolean(), nullable=False),
        sa.Column("checkin_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_preferences_person_id")),
        sa.PrimaryKeyConstraint("person_id", name=op.f("pk_preferences")),
    )
    op.create_table(
        "published_facets",
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["character_id"], ["characters.id"], name=op.f("fk_published_facets_character_id")
        ),
        sa.PrimaryKeyConstraint("character_id", "digest", name=op.f("pk_published_facets")),
    )
    op.create_table(
        "seeds",
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_seeds_character_id")),
        sa.ForeignKeyConstraint(["memory_id"], ["items.id"], name=op.f("fk_seeds_memory_id")),
        sa.PrimaryKeyConstraint("character_id", "digest", name=op.f("pk_seeds")),
    )
    op.create_table(
        "vectors",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_vectors_item_id")),
        sa.PrimaryKeyConstraint("item_id", "embedder", name=op.f("pk_vectors")),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_audit_circle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_audit_circle_id"), "audit", ["circle_id"], unique=False)
    op.create_table(
        "calls",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("server_id", sa.Integer(), nullable=True),
        sa.Column("tokens_read", sa.Integer(), nullable=False),
        sa.Column("tokens_written", sa.Integer(), nullable=False),
        sa.Column("money", sa.Float(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_calls_person_id")),
        sa.ForeignKeyConstraint(["server_id"], ["circles.id"], name=op.f("fk_calls_server_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_calls")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_calls_at"), "calls", ["at"], unique=False)
    op.create_index(op.f("ix_calls_person_id_at"), "calls", ["person_id", "at"], unique=False)
    op.create_index(op.f("ix_calls_server_id_at"), "calls", ["server_id", "at"], unique=False)
    op.create_table(
        "consents",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("choice", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_consents_circle_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_consents_person_id")),
        sa.PrimaryKeyConstraint("person_id", "circle_id", name=op.f("pk_consents")),
    )
    op.create_table(
        "diary_consents",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_diary_consents_circle_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_diary_consents_person_id")),
        sa.PrimaryKeyConstraint("person_id", "circle_id", name=op.f("pk_diary_consents")),
    )
    op.create_table(
        "memberships",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), server_default=sa.true(), nullable=False),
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
        "nicknames",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("likeness", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_nicknames_circle_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_nicknames_person_id")),
        sa.PrimaryKeyConstraint("circle_id", "likeness", name=op.f("pk_nicknames")),
    )
    op.create_table(
        "places",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("server", sa.Text(), nullable=True),
        sa.Column("parent_id", sa.Integer(), nullable=True),
        sa.Column("enabled", sa.Boolean(), nullable=True),
        sa.Column("enabled_at", sa.DateTime(), nullable=True),
        sa.Column("quiet_until", sa.DateTime(), nullable=True),
        sa.Column("join_in", sa.Float(), nullable=True),
        sa.Column("care", sa.Text(), nullable=True),
        sa.Column("fresh_after", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_places_circle_id")),
        sa.ForeignKeyConstraint(["parent_id"], ["places.id"], name=op.f("fk_places_parent_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_places")),
        sa.UniqueConstraint("platform", "outside_id", name=op.f("uq_places_platform_outside_id")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_places_circle_id"), "places", ["circle_id"], unique=False)
    op.create_index(op.f("ix_places_server"), "places", ["server"], unique=False)
    op.create_table(
        "published_voices",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_published_voices_circle_id")),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_published_voices_item_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_published_voices_person_id")),
        sa.PrimaryKeyConstraint("item_id", "person_id", "circle_id", name=op.f("pk_published_voices")),
    )
    op.create_table(
        "rooms",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("readers", sa.JSON(), nullable=False),
        sa.Column("barred", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_rooms_circle_id")),
        sa.PrimaryKeyConstraint("circle_id", name=op.f("pk_rooms")),
    )
    op.create_index(op.f("ix_rooms_platform_outside_id"), "rooms", ["platform", "outside_id"], unique=False)
    op.create_table(
        "sleepers",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("called", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_sleepers_circle_id")),
        sa.PrimaryKeyConstraint("circle_id", name=op.f("pk_sleepers")),
    )
    op.create_table(
        "age_restricted",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_age_restricted_place_id")),
        sa.PrimaryKeyConstraint("place_id", name=op.f("pk_age_restricted")),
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
        "callbacks",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("voiced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_callbacks_item_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_callbacks_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", "item_id", name=op.f("pk_callbacks")),
    )
    op.create_index(op.f("ix_callbacks_item_id"), "callbacks", ["item_id"], unique=False)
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
        "collections",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("used_at", sa.DateTime(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_collections_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_collections")),
    )
    op.create_table(
        "disclosures",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("told_at", sa.DateTime(), nullable=False),
        sa.Column("talking_since", sa.DateTime(), nullable=False),
        sa.Column("heard_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_disclosures_place_id")),
        sa.PrimaryKeyConstraint("place_id", name=op.f("pk_disclosures")),
    )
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
        "growth_states",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("frozen", sa.Boolean(), nullable=False),
        sa.Column("looked_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_growth_states_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_growth_states")),
    )
    op.create_table(
        "growth_steps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_growth_steps_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_growth_steps_mind_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_growth_steps")),
    )
    op.create_index(op.f("ix_growth_steps_mind_id_kind"), "growth_steps", ["mind_id", "kind"], unique=False)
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
        "publications",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_publications_item_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_publications_mind_id")),
        sa.PrimaryKeyConstraint("item_id", "mind_id", name=op.f("pk_publications")),
    )
    op.create_table(
        "reflections",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("through_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_reflections_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", "stage", name=op.f("pk_reflections")),
    )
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
        "sheets",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("retired", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_sheets_mind_id")),
        sa.PrimaryKeyConstraint("mind_id", name=op.f("pk_sheets")),
    )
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
        "grown_scenes",
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_grown_scenes_mind_id")),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name=op.f("fk_grown_scenes_scene_id")),
        sa.PrimaryKeyConstraint("mind_id", "scene_id", name=op.f("pk_grown_scenes")),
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
        sa.Column("quoted_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_messages_character_id")),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name=op.f("fk_messages_circle_id")),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name=op.f("fk_messages_id")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("fk_messages_person_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_messages_place_id")),
        sa.ForeignKeyConstraint(["quoted_id"], ["messages.id"], name=op.f("fk_messages_quoted_id")),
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
        "raised_goals",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], name=op.f("fk_raised_goals_memory_id")),
        sa.PrimaryKeyConstraint("memory_id", name=op.f("pk_raised_goals")),
    )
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
        "deliveries",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_deliveries_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_deliveries_place_id")),
        sa.PrimaryKeyConstraint("place_id", "outside_id", name=op.f("pk_deliveries")),
    )
    op.create_index(op.f("ix_deliveries_message_id"), "deliveries", ["message_id"], unique=False)
    op.create_table(
        "doubts",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_doubts_message_id")),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_doubts")),
    )
    op.create_table(
        "looks",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_looks_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_looks_place_id")),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_looks")),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=True),
        sa.Column("notice", sa.Text(), nullable=True),
        sa.Column("offers", sa.JSON(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("parts_sent", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.Column("heard_at", sa.DateTime(), nullable=True),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.Column("once", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_outbox_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_outbox_place_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outbox")),
        **NEVER_REUSE_IDS,
    )
    op.create_index(op.f("ix_outbox_ended_at"), "outbox", ["ended_at"], unique=False)
    op.create_index(op.f("ix_outbox_message_id"), "outbox", ["message_id"], unique=False)
    op.create_index(op.f("ix_outbox_state_place_id"), "outbox", ["state", "place_id"], unique=False)
    op.create_table(
        "reminders",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("about", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_reminders_message_id")),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name=op.f("fk_reminders_mind_id")),
        sa.PrimaryKeyConstraint("message_id", "due_at", name=op.f("pk_reminders")),
    )
    op.create_index(op.f("ix_reminders_due_at"), "reminders", ["due_at"], unique=False)
    op.create_table(
        "shares",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_shares_message_id")),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_shares")),
    )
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
        sa.Column("character_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("heard_at", sa.DateTime(), nullable=True),
        sa.Column("vouched_at", sa.DateTime(), nullable=True),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.Column("drafts", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["character_id"], ["characters.id"], name=op.f("fk_unanswered_character_id")),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_unanswered_message_id")),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name=op.f("fk_unanswered_place_id")),
        sa.PrimaryKeyConstraint("message_id", "character_id", name=op.f("pk_unanswered")),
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
