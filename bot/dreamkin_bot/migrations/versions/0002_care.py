"""Consent, notices, referrals and reminders."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "care"
down_revision = "0001"


def _key(name: str, table: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer(), sa.ForeignKey(f"{table}.id"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "consents",
        _key("person_id", "people"),
        _key("circle_id", "circles"),
        sa.Column("choice", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "preferences",
        _key("person_id", "people"),
        sa.Column("adult", sa.Boolean(), nullable=False),
        sa.Column("checkins", sa.Boolean(), nullable=False),
        sa.Column("checkin_id", sa.Integer()),
    )
    op.create_table("age_restricted", _key("place_id", "places"))
    op.create_table(
        "disclosures",
        _key("place_id", "places"),
        sa.Column("told_at", sa.DateTime(), nullable=False),
        sa.Column("talking_since", sa.DateTime(), nullable=False),
        sa.Column("heard_at", sa.DateTime(), nullable=False),
    )
    op.create_table("doubts", _key("message_id", "messages"))
    op.create_table(
        "referrals",
        sa.Column("month", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), nullable=False),
    )
    op.create_table(
        "reminders",
        _key("message_id", "messages"),
        sa.Column("due_at", sa.DateTime(), primary_key=True, index=True),
        sa.Column("mind_id", sa.Integer(), sa.ForeignKey("minds.id"), nullable=False),
        sa.Column("about", sa.Text()),
    )
    op.create_table("raised_goals", _key("memory_id", "memories"))
