"""What has been published, and who has agreed to that. A row here is a flag that is on."""

from sqlalchemy import Column, Integer, Table, Text

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata

publications = Table(
    "publications",
    metadata,
    belongs_to("item_id", "items", key=True),  # a memory, or one line of a conversation
    link("mind_id", "minds", key=True),
    Column("revision", Integer, nullable=False),  # that was read before it was published
)

# Whose words a published item holds, and where they were said.
published_voices = Table(
    "published_voices",
    metadata,
    belongs_to("item_id", "items", key=True),
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
)

# The words are kept here, so that processes which read the author's file at different times agree.
published_facets = Table(
    "published_facets",
    metadata,
    link("character_id", "characters", key=True),
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
)

diary_consents = Table(
    "diary_consents",
    metadata,
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
    Column("at", Moment, nullable=False),
)
