"""The log, what is kept beside each conversation, and what each item was made from."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from dreamkin_memory.base.types import REAL_LIFE, StoryId
from dreamkin_memory.store.columns import Moment, belongs_to, in_story, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

items = Table(
    "items",
    metadata,
    serial(),
    Column("kind", Text, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("erased_at", Moment),
    **NEVER_REUSE_IDS,
)

derivations = Table(
    "derivations",
    metadata,
    belongs_to("derived_id", "items", key=True),
    belongs_to("source_id", "items", key=True, index=True),
    Column("role", Text, nullable=False),
    Column("position", Integer, nullable=False),
)

_UNSETTLED = text("settled != revision")
scenes = Table(
    "scenes",
    metadata,
    serial(),
    link("place_id", "places"),
    link("circle_id", "circles", index=True),
    Column("began_at", Moment, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("closed", Boolean, nullable=False, index=True),
    Column("imported", Boolean, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("settled", Integer, nullable=False, server_default="0"),  # the revision of which nothing is due
    in_story(),
    Index(None, "place_id", "ended_at"),
    Index("ix_scenes_unsettled", "id", sqlite_where=_UNSETTLED, postgresql_where=_UNSETTLED),
    **NEVER_REUSE_IDS,
)

messages = Table(
    "messages",
    metadata,
    link("id", "items", key=True),  # also the order of arrival
    link("place_id", "places"),
    link("circle_id", "circles"),
    link("scene_id", "scenes", index=True),
    link("person_id", "people", optional=True, index=True),
    link("character_id", "characters", optional=True),
    Column("speaker", Text, nullable=False),  # their name at the time, for display only
    Column("text", Text),  # none once erased or expired
    Column("said_at", Moment, nullable=False),
    Column("utc_offset", Integer),  # minutes, where the source gave the speaker's own
    Column("outside_id", Text),
    Column("consent", Text, nullable=False),
    link("quoted_id", "messages", optional=True),  # the message that it is a reply to
    in_story(),
    Index(None, "story_id", "id"),
    Index(None, "place_id", "id"),
    Index(None, "place_id", "outside_id"),
    Index(None, "circle_id", "said_at"),
)

witnesses = Table(
    "witnesses",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("mind_id", "minds", key=True),
)

# The witnesses that were taken from a message when a place was deleted, until that is kept or erased.
withheld = Table(
    "withheld",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("mind_id", "minds", key=True),
    link("place_id", "places", key=True),
)

# The messages that end in lines which stand for their attachments.
attachments = Table(
    "attachments",
    metadata,
    belongs_to("message_id", "messages", key=True),
    Column("lines", Integer, nullable=False),
    Column("perceived", Boolean, nullable=False),  # a model has described or transcribed one
)

summaries = Table(
    "summaries",
    metadata,
    belongs_to("id", "items", key=True),
    link("mind_id", "minds"),
    link("place_id", "places"),
    link("through_id", "messages"),  # the last message that it covers
    Column("text", Text, nullable=False),
    Column("kind", Text, nullable=False, server_default="summary"),
    Index(None, "place_id", "mind_id"),
    Index(None, "mind_id", "kind"),
)

traces = Table(
    "traces",
    metadata,
    belongs_to("id", "messages", key=True),  # the reply; what its prompt held is in `derivations`
    link("mind_id", "minds"),
    Column("model", Text, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("forgotten", Integer, nullable=False, server_default="0"),  # items of its prompt since erased
    Column("remarks", JSON, nullable=False),  # written by code, never quoting anyone
    Column("remark_kinds", JSON),  # one for each remark
)

# The messages of a story that are no lines of it, and have no witnesses. See `log/story_entries.py`.
story_entries = Table(
    "story_entries",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("story_id", "stories"),
    Column("kind", Text, nullable=False),
    Index(None, "story_id", "kind"),
)

# What the model asked its tools. That may quote its prompt, so it goes when anything in the prompt changes.
lookups = Table(
    "lookups",
    metadata,
    belongs_to("reply_id", "messages", key=True),
    Column("position", Integer, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("asked", Text, nullable=False),
    Column("found", JSON, nullable=False),  # the ids of items
)

shares = Table(
    "shares",
    metadata,
    belongs_to("message_id", "messages", key=True),  # a line by which a person released a memory to a group
)


def of_story(story: StoryId) -> ColumnElement[bool]:
    """The messages of a story, or of real life.

    The `+ 0` keeps SQLite off the index of stories, through which it would read everyone's real life.
    """
    return (messages.c.story_id + 0 if story == REAL_LIFE else messages.c.story_id) == story
