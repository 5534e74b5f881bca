"""Let the audit log hold a kind of action with its values, in place of an English sentence."""

import sqlalchemy as sa
from alembic import op

revision = "0006_audit_details"
down_revision = "0005_partial_messages"


def upgrade() -> None:
    op.add_column("audit", sa.Column("details", sa.JSON()))
