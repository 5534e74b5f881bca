"""How each mind's character has grown, and what its author has given it."""

from sqlalchemy import JSON, Boolean, Column, Date, Index, Integer, Table, Text

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata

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
