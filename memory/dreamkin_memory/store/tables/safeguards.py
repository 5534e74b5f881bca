"""What people have agreed to, what they have been told, and what is to be followed up."""

from sqlalchemy import Boolean, Column, Integer, Table, Text

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata

consents = Table(
    "consents",
    metadata,
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
    Column("choice", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

preferences = Table(
    "preferences",
    metadata,
    link("person_id", "people", key=True),
    Column("adult", Boolean, nullable=False),
    Column("checkins", Boolean, nullable=False),
    Column("checkin_id", Integer),  # the message with which a character last wrote first
)

age_restricted = Table("age_restricted", metadata, link("place_id", "places", key=True))

disclosures = Table(
    "disclosures",
    metadata,
    link("place_id", "places", key=True),
    Column("told_at", Moment, nullable=False),  # that this is an AI
    Column("talking_since", Moment, nullable=False),
    Column("heard_at", Moment, nullable=False),
)

# Messages that may be signs of self-harm, until the model has judged them.
doubts = Table("doubts", metadata, belongs_to("message_id", "messages", key=True))

referrals = Table(
    "referrals",
    metadata,
    Column("month", Text, primary_key=True),
    Column("number", Integer, nullable=False),
)

reminders = Table(
    "reminders",
    metadata,
    belongs_to("message_id", "messages", key=True),  # which asked for it
    Column("due_at", Moment, primary_key=True, index=True),
    link("mind_id", "minds"),
    Column("about", Text),  # none if the message itself says
)

raised_goals = Table("raised_goals", metadata, belongs_to("memory_id", "memories", key=True))
