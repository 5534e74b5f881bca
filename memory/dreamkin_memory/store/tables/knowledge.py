"""Memories and their graph, dreams, what the search index is loaded from, and growth."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

# `log.records.Memory` says what each column means.
memories = Table(
    "memories",
    metadata,
    belongs_to("id", "items", key=True),
    link("mind_id", "minds", index=True),
    Column("kind", Text, nullable=False),
    Column("form", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("gist", Text),
    Column("about", Text),
    Column("provenance", Text, nullable=False),
    Column("told_by", Text),
    Column("confidence", Float, nullable=False),
    Column("significance", Float, nullable=False),
    Column("said_at", Moment, nullable=False),
    Column("first_said_at", Moment, nullable=False),
    Column("dreamt_at", Moment),
    Column("day", Date),
    Column("span", Text),
    Column("outcome", Text),
    Column("times", Integer, nullable=False),
    Column("recalls", Integer, nullable=False),
    Column("recalled_at", Moment),
    Column("exact", Boolean, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("archived", Boolean, nullable=False),
    link("superseded_by", "items", optional=True, index=True),
    Column("superseded_at", Moment),
    Column("corrected", Text),
)

conflicts = Table(
    "conflicts",
    metadata,
    belongs_to("earlier_id", "memories", key=True),
    belongs_to("later_id", "memories", key=True, index=True),
)

# An entity has no text of its own. Its names are in its mentions, so each goes with the memory that gave it.
entities = Table(
    "entities",
    metadata,
    serial(),
    link("mind_id", "minds"),
    Column("kind", Text, nullable=False),
    **NEVER_REUSE_IDS,
)

mentions = Table(
    "mentions",
    metadata,
    belongs_to("memory_id", "memories", key=True),
    Column("key", Text, primary_key=True, index=True),
    link("entity_id", "entities", index=True),
    Column("name", Text, nullable=False),
)

relations = Table(
    "relations",
    metadata,
    belongs_to("memory_id", "memories", key=True),
    link("subject_id", "entities", key=True),
    link("object_id", "entities", key=True),
    Column("relation", Text, nullable=False),
)

# What a mind's dreams must leave alone: a person erased what it made of this, or chose for themselves.
bars = Table(
    "bars",
    metadata,
    belongs_to("item_id", "items", key=True),
    link("mind_id", "minds", key=True),
)

dreams = Table(
    "dreams",
    metadata,
    link("scene_id", "scenes", key=True),
    link("mind_id", "minds", key=True, index=True),
    Column("revision", Integer, primary_key=True),
    Column("done", Boolean, nullable=False),
    Column("through_id", Integer),  # the last message dreamt, of a scene that is dreamt in parts
    Column("at", Moment, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("retry_at", Moment),
    Column("model", Text),
    Column("kept", Integer, nullable=False),
    Column("dropped", Integer, nullable=False),
)

doubted_memories = Table(
    "doubted_memories",
    metadata,
    belongs_to("id", "items", key=True),
    link("mind_id", "minds", index=True),
    link("scene_id", "scenes"),
    link("person_id", "people", optional=True),  # who may keep it, besides an admin
    Column("reason", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("memory", JSON, nullable=False),  # as it would be kept
    Column("sources", JSON, nullable=False),
)

# What each of a dream's calls saw, and what came of it.
call_inputs = Table(
    "call_inputs",
    metadata,
    belongs_to("item_id", "items", key=True),
    Column("call", Integer, primary_key=True),
)

call_memories = Table(
    "call_memories",
    metadata,
    belongs_to("memory_id", "memories", key=True),
    Column("call", Integer, nullable=False, index=True),
    Column("recheck", Boolean, nullable=False, index=True),
)

reflections = Table(
    "reflections",
    metadata,
    link("mind_id", "minds", key=True),
    Column("stage", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("through_id", Integer, nullable=False),  # the mind's newest memory at the time
)

changes = Table(
    "changes",
    metadata,
    link("mind_id", "minds", key=True),
    Column("version", Integer, primary_key=True),
    link("item_id", "items", key=True),
)

vectors = Table(
    "vectors",
    metadata,
    belongs_to("item_id", "items", key=True),
    Column("embedder", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

callbacks = Table(
    "callbacks",
    metadata,
    link("mind_id", "minds", key=True),  # the one that spoke, whoever the item was borrowed from
    belongs_to("item_id", "items", key=True, index=True),
    Column("at", Moment, nullable=False),
    Column("voiced", Boolean, nullable=False),  # otherwise it was only offered
)

# Every mind that has had a collection on a Qdrant server.
collections = Table(
    "collections",
    metadata,
    link("mind_id", "minds", key=True),
    Column("used_at", Moment, nullable=False),
    Column("version", Integer, nullable=False),  # the mind's, when the collection was last compared whole
)

growth_steps = Table(
    "growth_steps",
    metadata,
    belongs_to("id", "items", key=True),
    link("mind_id", "minds"),
    Column("kind", Text, nullable=False),
    Column("tick", Integer, nullable=False),
    Column("at", Moment, nullable=False),
    Column("model", Text),
    Column("body", JSON, nullable=False),
    Index(None, "mind_id", "kind"),
)

# The scenes that each mind has looked back over.
grown_scenes = Table(
    "grown_scenes",
    metadata,
    link("mind_id", "minds", key=True),
    link("scene_id", "scenes", key=True),
    Column("revision", Integer, nullable=False),
    Column("day", Date, nullable=False),
    Column("tick", Integer, nullable=False),
)

growth_states = Table(
    "growth_states",
    metadata,
    link("mind_id", "minds", key=True),
    Column("frozen", Boolean, nullable=False),
    Column("looked_at", Moment),
)

# The author's text that each mind last spoke from, and the phrases that the author has since taken out.
sheets = Table(
    "sheets",
    metadata,
    link("mind_id", "minds", key=True),
    Column("text", Text, nullable=False),
    Column("retired", JSON, nullable=False),
)

# The row outlives its memory, so that a seed which an admin erased is not planted again.
seeds = Table(
    "seeds",
    metadata,
    link("character_id", "characters", key=True),
    Column("digest", Text, primary_key=True),
    link("memory_id", "items"),
)
