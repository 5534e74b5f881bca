"""Groups: rooms, admissions, the audit log, shares, and who owes each answer."""

import sqlalchemy as sa
from alembic import op

revision = "platforms"
down_revision = "0001"


def _link(name: str, table: str, *, optional: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), nullable=optional)


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def upgrade() -> None:
    op.add_column("memberships", sa.Column("confirmed", sa.Boolean, nullable=False, server_default=sa.true()))
    op.execute("ALTER TABLE messages ADD COLUMN quoted_id INTEGER REFERENCES messages (id)")
    op.execute("ALTER TABLE places ADD COLUMN parent_id INTEGER REFERENCES places (id)")
    op.add_column("places", sa.Column("server", sa.Text))
    op.add_column("places", sa.Column("enabled", sa.Boolean))
    op.add_column("places", sa.Column("enabled_at", sa.DateTime))
    op.add_column("places", sa.Column("quiet_until", sa.DateTime))
    op.add_column("places", sa.Column("join_in", sa.Float))
    op.add_column("places", sa.Column("care", sa.Text))
    op.add_column("places", sa.Column("fresh_after", sa.Integer, nullable=False, server_default="0"))
    op.create_index("ix_places_server", "places", ["server"])
    op.create_table(
        "rooms",
        _link("circle_id", "circles"),
        _text("platform"),
        _text("outside_id"),
        _text("server"),
        sa.Column("readers", sa.JSON, nullable=False),
        sa.Column("barred", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("circle_id"),
    )
    op.create_index("ix_rooms_platform_outside_id", "rooms", ["platform", "outside_id"])
    op.create_table(
        "nicknames",
        _link("circle_id", "circles"),
        _text("likeness"),
        _link("person_id", "people"),
        sa.PrimaryKeyConstraint("circle_id", "likeness"),
    )
    op.create_table(
        "link_codes",
        _text("digest"),
        _link("person_id", "people"),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "admissions",
        _text("server"),
        _text("subject"),
        sa.Column("allowed", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("server", "subject"),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        _text("account"),
        _link("circle_id", "circles", optional=True),
        _text("action"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_circle_id", "audit", ["circle_id"])
    op.create_table("shares", _link("message_id", "messages"), sa.PrimaryKeyConstraint("message_id"))
    op.create_table(
        "deliveries",
        _link("place_id", "places"),
        _text("outside_id"),
        _link("message_id", "messages"),
        sa.PrimaryKeyConstraint("place_id", "outside_id"),
    )
    op.create_index("ix_deliveries_message_id", "deliveries", ["message_id"])
    op.add_column("outbox", sa.Column("offers", sa.JSON))
    op.drop_table("unanswered")
    op.create_table(
        "unanswered",
        _link("message_id", "messages"),
        _link("character_id", "characters"),
        _link("place_id", "places"),
        sa.Column("position", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("message_id", "character_id"),
    )
    op.create_index("ix_unanswered_place_id", "unanswered", ["place_id"])
