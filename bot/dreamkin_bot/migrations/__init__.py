"""Brings a database up to this release's schema, in one transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from dreamkin_memory.errors import StoreError
from dreamkin_memory.store import Store


def migrate(store: Store) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    with store.reading() as db:
        applied = set(MigrationContext.configure(db).get_current_heads())
    if applied - {script.revision for script in scripts.walk_revisions()}:
        raise StoreError(
            "The database was written by a newer release of Dreamkin. Upgrade Dreamkin to open it."
        )
    if applied != set(scripts.get_heads()):
        with store.writing() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "heads")
