"""What models have refused."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from dreamkin_memory.store.columns import Moment, belongs_to, metadata

# Only the lesson is kept. A refusal's own words may quote the prompt.
model_quirks = Table(
    "model_quirks",
    metadata,
    Column("model", Text, primary_key=True),  # with its endpoint
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),  # in a list, since SQLite hands a bare number back unparsed
    Column("at", Moment, nullable=False),
)

# Messages at which a content filter stops. An edit gives one another chance.
refused_messages = Table(
    "refused_messages",
    metadata,
    belongs_to("message_id", "messages", key=True),
    Column("revision", Integer, nullable=False),
)
