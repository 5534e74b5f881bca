"""Who and where: people, characters, circles, places and minds."""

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
    UniqueConstraint,
    false,
    true,
)

from dreamkin_memory.store.columns import Moment, in_story, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

people = Table(
    "people",
    metadata,
    serial(),
    Column("name", Text, nullable=False),
    Column("timezone", Text),
    Column("locale", Text),  # their own choice
    Column("platform_locale", Text),  # as a platform last gave it
    **NEVER_REUSE_IDS,
)

accounts = Table(
    "accounts",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("outside_id", Text, primary_key=True),
    link("person_id", "people", index=True),
)

characters = Table(
    "characters",
    metadata,
    serial(),
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("model", Text),  # one of the named models
    **NEVER_REUSE_IDS,
)

circles = Table(
    "circles",
    metadata,
    serial(),
    Column("kind", Text, nullable=False, index=True),
    link("person_id", "people", optional=True, index=True),  # whose DMs these are
    link("parent_id", "circles", optional=True),  # the open circle of a restricted channel's server
    **NEVER_REUSE_IDS,
)

memberships = Table(
    "memberships",
    metadata,
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
    Column("since", Moment, nullable=False),
    Column("confirmed", Boolean, nullable=False, server_default=true()),  # false while the platform can't say
)

# The viewing rules that a platform's circle stands for.
rooms = Table(
    "rooms",
    metadata,
    link("circle_id", "circles", key=True),
    Column("platform", Text, nullable=False),
    Column("outside_id", Text, nullable=False),
    Column("server", Text, nullable=False, index=True),
    Column("readers", JSON, nullable=False),
    Column("barred", JSON, nullable=False),
    Column("sharing", Text, nullable=False, server_default="shared"),
    Index(None, "platform", "outside_id"),
)

# The circles that one may draw on because, by their rules, all of its audience is in theirs.
loans = Table(
    "loans", metadata, link("circle_id", "circles", key=True), link("lender_id", "circles", key=True)
)

servers = Table(
    "servers",
    metadata,
    Column("address", Text, primary_key=True),
    Column("moderators", JSON),
    Column("aliases", JSON),
    Column("locale", Text),
    Column("platform_locale", Text),
)

# The characters and worlds that admins have sent in a chat, each of which belongs to one server.
server_sheets = Table(
    "server_sheets",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("server", Text, nullable=False),
    Column("revision", Integer, nullable=False, index=True),  # counted over the whole table
    Column("sheet", Text),  # as JSON, or none once it has been removed
    Column("picture", LargeBinary),
)

nicknames = Table(
    "nicknames",
    metadata,
    link("circle_id", "circles", key=True),
    Column("likeness", Text, primary_key=True),
    link("person_id", "people"),  # the first to have gone by such a name there
)

link_codes = Table(
    "link_codes",
    metadata,
    Column("digest", Text, primary_key=True),
    link("person_id", "people"),
    Column("expires_at", Moment, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    serial(),
    Column("digest", Text, nullable=False, unique=True),
    Column("ending", Text, nullable=False),  # its last characters, by which its holder can tell it
    link("person_id", "people"),
    Column("story", Text),
    Column("made_at", Moment, nullable=False),
    **NEVER_REUSE_IDS,
)

admissions = Table(
    "admissions",
    metadata,
    Column("server", Text, primary_key=True),  # empty for the whole installation
    Column("subject", Text, primary_key=True),  # an account or a role
    Column("allowed", Boolean, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    serial(),
    Column("at", Moment, nullable=False),
    Column("account", Text, nullable=False),
    link("circle_id", "circles", optional=True, index=True),
    Column("action", Text, nullable=False),  # written by code: ids and names, never what was said
    Column("details", JSON),  # the values of an action that is a kind, and not a sentence
    **NEVER_REUSE_IDS,
)

places = Table(
    "places",
    metadata,
    serial(),
    Column("platform", Text, nullable=False),
    Column("outside_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    link("circle_id", "circles", index=True),  # its audience now; a message keeps the one it was said to
    Column(
        "failures", Integer, nullable=False, server_default="0"
    ),  # attempts to reply, since the last reply
    Column("server", Text, index=True),  # the outside id of its server or group
    link("parent_id", "places", optional=True),  # a thread takes from it whatever it does not set itself
    Column("enabled", Boolean),
    Column("enabled_at", Moment),
    Column("quiet_until", Moment),
    Column("join_in", Float),
    Column("care", Text),
    Column("model", Text),  # one of the named models
    Column("fresh_after", Integer, nullable=False, server_default="0"),  # the last message before `/new`
    Column("local", Boolean, nullable=False, server_default=false()),  # see `Place.local`
    Column(
        "shut_out", JSON
    ),  # the members who have been put out of it, and whether each is known to have been in
    Column("deleted", Boolean, nullable=False, server_default=false()),  # on its platform
    Column("withheld_with", Integer),  # the place whose deletion took it: itself, or its channel
    Column("erase_at", Moment, index=True),
    in_story(),  # the one that is open there
    UniqueConstraint("platform", "outside_id"),
    **NEVER_REUSE_IDS,
)

casts = Table(
    "casts",
    metadata,
    link("place_id", "places", key=True),
    link("character_id", "characters", key=True),
    Column("position", Integer, nullable=False),
)

stories = Table(
    "stories",
    metadata,
    serial(),
    Column("name", Text),  # none once all of it has been erased
    link("person_id", "people", optional=True, index=True),  # in whose DMs it is played
    link("place_id", "places", optional=True, index=True),  # or else in which channel, thread or group
    Column("knows_me", Boolean, nullable=False, server_default=false()),
    **NEVER_REUSE_IDS,
)

story_casts = Table(
    "story_casts",
    metadata,
    link("story_id", "stories", key=True),
    link("character_id", "characters", key=True),
    Column("position", Integer, nullable=False),
)

minds = Table(
    "minds",
    metadata,
    serial(),
    link("character_id", "characters"),
    link("circle_id", "circles", index=True),
    Column("version", Integer, nullable=False, server_default="0"),  # of its latest row in `changes`
    in_story(),
    UniqueConstraint("character_id", "circle_id", "story_id"),
    **NEVER_REUSE_IDS,
)
