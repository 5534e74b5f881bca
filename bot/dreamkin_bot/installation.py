"""One Dreamkin installation: its settings, and the parts that are built from them."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Self

import tzlocal
from sqlalchemy import Connection

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.loading import load_settings
from dreamkin_bot.settings import Settings
from dreamkin_bot.storage import open_store
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.minds import character_names, find_character
from dreamkin_memory.protocols import Clock
from dreamkin_memory.store import Store
from dreamkin_personality.roster import Roster

if TYPE_CHECKING:
    from dreamkin_bot.models import Chat
    from dreamkin_bot.models.senses import Senses
    from dreamkin_memory.index import Index


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Installation:
    """The model and the index take seconds to import, so they are built when they are first needed."""

    home: Home
    settings: Settings
    store: Store
    roster: Roster
    clock: Clock = _now

    @classmethod
    def open(cls, home: Home | None = None) -> Self:
        home = home or Home.find()
        settings = load_settings(home)
        roster = Roster(home.characters)
        return cls(home, settings, open_store(home, settings), roster)

    @cached_property
    def zone(self) -> tzinfo:
        return self.settings.timezone or tzlocal.get_localzone()

    @cached_property
    def model(self) -> "Chat":
        from dreamkin_bot.models import Chat

        return Chat(self.settings.model)

    @cached_property
    def senses(self) -> "Senses":
        from dreamkin_bot.models.senses import Senses

        return Senses(self.settings)

    @cached_property
    def index(self) -> "Index":
        from dreamkin_bot.models.embedders import embedder_for
        from dreamkin_memory.index import Index

        return Index(self.store, embedder_for(self.settings.embedder), self.settings.qdrant)

    async def warm_up(self) -> None:
        """Download and load the models now, while the operator watches, not at the first message."""
        await self.model.start()
        if self.settings.embedder.base_url is None:
            self.index.embedder.embed(["hello"])

    def require_character(self, db: Connection, name: str) -> str:
        """The proper spelling of the name of a character that has a file, or came with imported history."""
        if character := self.roster.find(name):
            return character.name
        if find_character(db, name):
            return name
        known = ", ".join(sorted({*self.roster.names, *character_names(db)}))
        raise DreamkinError(
            f"There is no character called {name}. "
            f"Choose from {known}, or add a file to {self.home.characters}."
        )

    async def close(self) -> None:
        if "model" in vars(self):
            await self.model.close()
        if "senses" in vars(self):
            await self.senses.close()
        if "index" in vars(self):
            self.index.close()
        self.store.close()
