"""Let channels with the same viewing rules share a circle, and keep what is set from a chat."""

import sqlalchemy as sa
from alembic import op

revision = "0003_servers"
down_revision = "0002_marks"


def upgrade() -> None:
    _share_circles()
    _withhold_deleted_places()
    _keep_server_settings()
    _keep_locales_and_buttons()


def _share_circles() -> None:
    op.add_column("rooms", sa.Column("sharing", sa.Text(), nullable=False, server_default="shared"))
    rooms = sa.table("rooms", *map(sa.column, ("outside_id", "server", "sharing")))
    # Each restricted channel has had a memory of its own. Only an admin may join them.
    op.execute(rooms.update().where(rooms.c.outside_id != rooms.c.server).values(sharing="unjoined"))
    op.create_index("ix_rooms_server", "rooms", ["server"])
    op.add_column("places", sa.Column("shut_out", sa.JSON()))
    op.create_table(
        "loans",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("lender_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name="fk_loans_circle_id"),
        sa.ForeignKeyConstraint(["lender_id"], ["circles.id"], name="fk_loans_lender_id"),
        sa.PrimaryKeyConstraint("circle_id", "lender_id", name="pk_loans"),
    )


def _withhold_deleted_places() -> None:
    op.add_column("places", sa.Column("deleted", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("places", sa.Column("withheld_with", sa.Integer()))
    op.add_column("places", sa.Column("erase_at", sa.DateTime()))
    op.create_index("ix_places_erase_at", "places", ["erase_at"])
    op.create_table(
        "withheld",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_withheld_message_id"),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name="fk_withheld_mind_id"),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name="fk_withheld_place_id"),
        sa.PrimaryKeyConstraint("message_id", "mind_id", "place_id", name="pk_withheld"),
    )


def _keep_server_settings() -> None:
    op.create_table(
        "servers",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("moderators", sa.JSON()),
        sa.Column("aliases", sa.JSON()),
        sa.Column("locale", sa.Text()),
        sa.Column("platform_locale", sa.Text()),
        sa.PrimaryKeyConstraint("address", name="pk_servers"),
    )
    op.create_table(
        "server_sheets",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("sheet", sa.Text()),
        sa.Column("picture", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("kind", "key", name="pk_server_sheets"),
    )
    op.create_index("ix_server_sheets_revision", "server_sheets", ["revision"])


def _keep_locales_and_buttons() -> None:
    op.add_column("people", sa.Column("locale", sa.Text()))
    op.add_column("people", sa.Column("platform_locale", sa.Text()))
    op.create_table(
        "buttons",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_buttons"),
    )
    op.create_index("ix_buttons_expires_at", "buttons", ["expires_at"])
