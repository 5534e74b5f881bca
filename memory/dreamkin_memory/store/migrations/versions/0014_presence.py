"""Repeat reminders, date what a character has brought up, and say in what form a reply is to be sent."""

import sqlalchemy as sa
from alembic import op

revision = "0014_presence"
down_revision = "0013_lookups"


def upgrade() -> None:
    op.add_column("reminders", sa.Column("every", sa.Text()))
    op.add_column("reminders", sa.Column("every_count", sa.Integer()))
    op.add_column("reminders", sa.Column("first_at", sa.DateTime()))
    op.add_column("raised_goals", sa.Column("at", sa.DateTime()))
    op.add_column("preferences", sa.Column("voice", sa.Boolean()))
    op.add_column("outbox", sa.Column("send_as", sa.Text()))
    op.add_column("outbox", sa.Column("reacts_to", sa.Text()))
    op.add_column("unanswered", sa.Column("picture", sa.Text()))
