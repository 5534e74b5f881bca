"""One Dreamkin installation: its settings, and the parts that are built from them."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Self

import tzlocal
from sqlalchemy import Connection

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import ModelSettings, Settings
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.platforms.rate_limit import Limits
from dreamkin_bot.runtime.storage import open_store
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import Clock
from dreamkin_memory.log.minds import character_names, find_character
from dreamkin_memory.privacy.publishing.diary_file import DIARY_FOLDER
from dreamkin_memory.privacy.publishing.publisher import Publisher
from dreamkin_memory.store.transactions import Store
from dreamkin_memory.work.leases import Leases
from dreamkin_personality.character.published import unpublish_changed_facets
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.seeds import sync_seeds
from dreamkin_personality.growth.step_history import Personas

if TYPE_CHECKING:
    from dreamkin_bot.llm.media_models import MediaModels
    from dreamkin_memory.index.search_index import Index

_DRAFTING_THREADS = 8  # most of them only wait, for the embedder or the database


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
    _chats: list[ModelClient] = field(default_factory=list)

    @classmethod
    def open(cls, home: Home | None = None) -> Self:
        home = home or Home.find()
        settings = load_settings(home)
        roster = Roster(home.characters)
        store = open_store(home, settings)
        opened = cls(home, settings, store, roster)
        store.recheck = opened.publisher.retract
        opened.follow_files()
        return opened

    def follow_files(self) -> None:
        """Bring the shelves and the diary into line with the roster."""
        sync_seeds(self.store, self.roster, self.clock())
        unpublish_changed_facets(self.store, self.roster)
        self.publisher.issue(self.store)

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(self.home.data / DIARY_FOLDER, self.zone)

    @cached_property
    def zone(self) -> tzinfo:
        return self.settings.timezone or tzlocal.get_localzone()

    @cached_property
    def personas(self) -> Personas:
        return Personas(self.settings.growth)

    @cached_property
    def drafting(self) -> ThreadPoolExecutor:
        """Threads of their own, so that no command or finished reply waits behind a queue of prompts."""
        return ThreadPoolExecutor(_DRAFTING_THREADS, "drafting")

    @cached_property
    def leases(self) -> Leases:
        return Leases(self.store, self.home.data / "holders", self.settings.work.lease_seconds)

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.settings.work.redis_url)

    @cached_property
    def meter(self) -> Meter:
        return Meter(self.store, self.settings.spending, lambda: self.clock(), self.zone)

    @cached_property
    def model(self) -> ModelClient:
        return self._chat(self.settings.model, "model", self._fallback)

    @cached_property
    def dream_model(self) -> ModelClient:
        settings = self.settings.dream_model.beside(self.settings.model)
        return self._chat(settings, "dream_model", self._fallback) if settings else self.model

    @cached_property
    def review_model(self) -> ModelClient:
        settings = self.settings.review_model.beside(self.settings.model)
        return self._chat(settings, "review_model", self._fallback) if settings else self.model

    @cached_property
    def _fallback(self) -> ModelClient | None:
        settings = self.settings.fallback_model.beside(self.settings.model)
        return self._chat(settings, "fallback_model", None) if settings else None

    def _chat(self, settings: ModelSettings, section: str, fallback: ModelClient | None) -> ModelClient:
        self._chats.append(ModelClient(settings, self.meter, fallback, section))
        return self._chats[-1]

    @cached_property
    def media_models(self) -> "MediaModels":
        from dreamkin_bot.llm.media_models import MediaModels

        return MediaModels(self.settings, self.meter)

    @cached_property
    def index(self) -> "Index":
        from dreamkin_bot.llm.embedders import embedder_for
        from dreamkin_memory.index.search_index import Index

        return Index(self.store, embedder_for(self.settings.embedder), self.settings.qdrant)

    async def warm_up(self) -> None:
        """Download and load the models now, while the operator watches, not at the first message."""
        self.model.start()
        embedder = self.index.embedder
        if self.settings.embedder.base_url is None:  # an endpoint that is down must not stop the start
            embedder.embed(["hello"])
        gc.freeze()  # or each full collection would walk the libraries' objects, and stall the event loop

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
        for chat in self._chats:
            await chat.close()
        if "media_models" in vars(self):
            await self.media_models.close()
        if "drafting" in vars(self):
            self.drafting.shutdown(wait=False, cancel_futures=True)
        if "index" in vars(self):
            self.index.close()
        if "leases" in vars(self):
            self.leases.close()
        self.store.close()
