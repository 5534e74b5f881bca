"""Queues, leases, spending, consent, reminders and publishing."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

unanswered = Table(
    "unanswered",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("character_id", "characters", key=True),  # who is to answer it
    link("place_id", "places", index=True),
    Column("position", Integer, nullable=False),  # among those who are to
    Column("heard_at", Moment),  # none if there is no burst to wait out
    Column("vouched_at", Moment),  # when the platforms were last asked which groups its DM may draw on
    Column("retry_at", Moment),
    Column("drafts", Integer, nullable=False, server_default="0"),  # thrown away so far
    Column("stream", Integer),  # the latest attempt at a reply to it, if that may be shown as it is written
    Column("picture", Text),  # the message's, as a data URL, kept only until it has been answered
)

# Messages whose images or voice notes the gateway is putting into words. Replies there wait for that.
looks = Table(
    "looks",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("place_id", "places"),
    Column("until", Moment, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    serial(),
    link("place_id", "places"),
    belongs_to(
        "message_id", "messages", optional=True, index=True
    ),  # a reply, whose text stays in the log alone
    Column("notice", Text),  # or else the program's own words
    Column("offers", JSON),  # the commands that a notice's buttons stand for, by label
    Column("state", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("retry_at", Moment),
    Column("heard_at", Moment),  # of the first message that a reply answers
    Column("ended_at", Moment, index=True),  # when it was sent or given up on
    Column("once", Boolean),  # a notice that is not to be repeated, so its row is never pruned
    Column("kind", Text),  # of a notice that is looked for again
    Column("stream", Integer),  # whose partial messages a reply is to finish
    Column("send_as", Text),  # the form of a reply, if it is not plain text
    Column("reacts_to", Text),  # the outside id of the message that it may be a reaction to
    Column("otherwise_id", Integer),  # the place to send it to, if its own refuses it
    Index(None, "state", "place_id"),
    **NEVER_REUSE_IDS,
)

# What each button on show stands for. A row can be found and read only with the token that the chat holds.
buttons = Table(
    "buttons",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
    Column("expires_at", Moment, nullable=False, index=True),
)

deliveries = Table(
    "deliveries",
    metadata,
    link("place_id", "places", key=True),
    Column("outside_id", Text, primary_key=True),  # the platform's id for one part of a reply
    belongs_to("message_id", "messages", index=True),
)

# Messages on a platform that hold a reply which is not finished. Its text is never stored.
partial_messages = Table(
    "partial_messages",
    metadata,
    link("place_id", "places", key=True),
    Column("stream", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("outside_id", Text, nullable=False),
    Column("retry_at", Moment),  # of a deletion that failed
)

# Circles that the scheduler has found to have something to dream of.
sleepers = Table(
    "sleepers",
    metadata,
    link("circle_id", "circles", key=True),
    Column("since", Moment, nullable=False),
    Column("called", Boolean, nullable=False),  # false after a failure, until the scheduler next looks
)

holders = Table(
    "holders",
    metadata,
    Column("id", Text, primary_key=True),  # one run of one process
    Column("expires", Float, nullable=False),  # in seconds since 1970, on the database's clock
)

leases = Table(
    "leases",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Integer, primary_key=True),  # the place or circle, or 0
    Column("holder", Text, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    serial(),
    Column("at", Moment, nullable=False, index=True),
    Column("purpose", Text, nullable=False),
    Column("model", Text, nullable=False),
    link("person_id", "people", optional=True),
    link("server_id", "circles", optional=True),  # a group's circle, or its server's open one
    Column("tokens_read", Integer, nullable=False),
    Column("tokens_written", Integer, nullable=False),
    Column("money", Float),  # at the prices then set
    Column("outcome", Text, nullable=False),
    Index(None, "person_id", "at"),
    Index(None, "server_id", "at"),
    **NEVER_REUSE_IDS,
)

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
    Column("voice", Boolean),  # whether a voice note is answered by one; none means that it is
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

# Messages that may be signs of self-harm, until the model has judged them. A dream's are `doubted_memories`.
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
    Column("every", Text),  # these three are for one that repeats
    Column("every_count", Integer),
    Column("first_at", Moment),
)

# The plans, promises and wonderings that a character has brought up.
raised_goals = Table(
    "raised_goals", metadata, belongs_to("memory_id", "memories", key=True), Column("at", Moment)
)

publications = Table(
    "publications",
    metadata,
    belongs_to("item_id", "items", key=True),  # a memory, or one line of a conversation
    link("mind_id", "minds", key=True),
    Column("revision", Integer, nullable=False),  # that was read before it was published
    Column("checked_revision", Integer),  # for which `published_voices` was worked out
)

# Lines that the author chose to keep out of every character's diary.
left_out_lines = Table("left_out_lines", metadata, belongs_to("message_id", "messages", key=True))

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
    Column("taken_down", Boolean, nullable=False, server_default=false()),  # its file no longer says this
    Column("position", Integer, nullable=False, server_default="0"),  # as in its file
)

diary_consents = Table(
    "diary_consents",
    metadata,
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
    Column("at", Moment, nullable=False),
)
