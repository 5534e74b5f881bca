"""Record which model speaks where, what each has turned out to need, and the messages that were refused."""

import sqlalchemy as sa
from alembic import op

revision = "0009_models"
down_revision = "0008_api_keys"


def upgrade() -> None:
    op.add_column("places", sa.Column("model", sa.Text()))
    op.add_column("characters", sa.Column("model", sa.Text()))
    op.create_table(
        "model_quirks",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("model", "key", name="pk_model_quirks"),
    )
    op.create_table(
        "refused_messages",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_refused_messages_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_refused_messages"),
    )
