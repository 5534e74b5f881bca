"""Builds an installation's parts from its settings. Only `runtime`, `web` and `cli` see the whole of it."""

import asyncio
import gc
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Self

import tzlocal

from dreamkin_bot.chat.checkins import CheckIns
from dreamkin_bot.chat.delivery import Sender
from dreamkin_bot.chat.intake import Intake
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.chat.reply.draft import Drafter
from dreamkin_bot.chat.speech import Speech
from dreamkin_bot.chat.summary import Summariser
from dreamkin_bot.commands.command import CommandContext
from dreamkin_bot.commands.router import CommandRouter
from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.models import Models
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.rate_limit import RateLimiter
from dreamkin_bot.runtime.backups import Backups
from dreamkin_bot.runtime.changes import FileWatch
from dreamkin_bot.runtime.dream_runner import DreamRunner
from dreamkin_bot.runtime.scheduler import ScheduledJob, Scheduler
from dreamkin_bot.runtime.storage import open_store
from dreamkin_bot.safety.guard import Guard
from dreamkin_memory import (
    DIARY_FOLDER,
    Clock,
    DreamkinError,
    Leases,
    MemoryService,
    Publisher,
    Store,
    load_word_lists,
)
from dreamkin_personality.character.published import unpublish_changed_facets
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.seeds import sync_seeds

logger = logging.getLogger(__name__)


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Installation:
    """One Dreamkin: a home folder, and the parts that are built from it when they are first needed."""

    home: Home
    settings: Settings
    store: Store
    roster: Roster
    clock: Clock = _now

    def __post_init__(self) -> None:
        folders = (self.roster.folder, self.roster.worlds_folder)
        self._sheet_files = FileWatch(lambda: (file for folder in folders for file in folder.glob("[!.]*.*")))
        self._settings_files = FileWatch(
            lambda: (self.home.config_file, self.home.config / ".env", Path(".env"))
        )

    @classmethod
    def open(cls, home: Home | None = None) -> Self:
        home = home or Home.find()
        settings = load_settings(home)
        roster = Roster(home.characters)
        opened = cls(home, settings, open_store(home, settings), roster)
        opened.follow_files()
        return opened

    def now(self) -> datetime:
        """Read the clock. The parts are given this, so that they all follow if `clock` is replaced."""
        return self.clock()

    def jobs_alone(self) -> list[ScheduledJob]:
        """List what the studio or the API does on a timer, when it may be all that runs."""
        return [
            replace(self.scheduler.local_dreaming(), work=lambda: self.dreams.run_due()),
            ScheduledJob("Catching up", lambda: self.scheduler.catch_up(), timedelta(minutes=10)),
        ]

    def follow_files(self) -> None:
        """Bring the seeded memories and the diary into line with the characters' files."""
        memory = self.memory
        memory.store.briefly(self.roster.hosted.catch_up)
        sync_seeds(memory.store, self.roster, self.now())
        unpublish_changed_facets(memory.store, self.roster)
        memory.issue_diary()

    async def follow_settings(self, also: Collection[str] = ()) -> None:
        """Take up the settings of models and characters, and the other sections that are named."""
        if self.settings.adopt(await asyncio.to_thread(load_settings, self.home), also):
            self.models.meter.settings = self.settings.spending
            self.models.reload()

    async def follow_changes(self) -> None:
        """Take up what has been changed since the start, by any process or with an editor."""
        sent = await self.store.read_briefly(self.roster.hosted.catch_up)
        if edited := self._sheet_files.changed():
            await asyncio.to_thread(self.roster.reload)
            for fault in self.roster.faults:
                logger.warning("%s", fault.text)
        if sent or edited:
            await asyncio.to_thread(self.follow_files)
        if self._settings_files.changed():
            try:
                await self.follow_settings()
            except DreamkinError as error:
                logger.warning("%s The models stay as they were.", error)
        await self.models.close_retired()

    @cached_property
    def zone(self) -> tzinfo:
        return self.settings.timezone or tzlocal.get_localzone()

    @cached_property
    def memory(self) -> MemoryService:
        publisher = Publisher(self.home.data / DIARY_FOLDER, self.zone)
        return MemoryService(
            self.store, publisher, lambda: embedder_for(self.settings.embedder), self.settings.qdrant
        )

    @cached_property
    def models(self) -> Models:
        return Models(self.settings, Meter(self.store, self.settings.spending, self.now, self.zone))

    @cached_property
    def leases(self) -> Leases:
        return Leases(self.store, self.home.data / "holders", self.settings.work.lease_seconds)

    @cached_property
    def limiter(self) -> RateLimiter:
        return RateLimiter(self.settings.work.redis_url)

    @cached_property
    def pipeline(self) -> Pipeline:
        settings, store, models, roster = self.settings, self.store, self.models, self.roster
        guard = Guard(settings, self.memory, models, self.limiter, self.now)
        return Pipeline(
            settings,
            store,
            self.leases,
            self.now,
            Intake(settings, store, roster, models, guard, self.now, self.zone),
            Drafter(settings, self.memory, models, roster, self.now, self.zone),
            Summariser(settings, store, models, self.leases, self.zone),
            Sender(store, roster, self.now, settings.reply, Speech(settings, models)),
        )

    @property
    def dreams(self) -> DreamRunner:
        return DreamRunner(
            self.settings, self.memory, self.models, self.roster, self.leases, self.now, self.zone
        )

    @cached_property
    def scheduler(self) -> Scheduler:
        checkins = CheckIns(self.settings, self.store, self.pipeline, self.now, self.zone)
        backups = Backups(self.home, self.settings, self.store)
        return Scheduler(self.settings, self.memory, self.dreams, checkins, self.now, self.zone, backups)

    def command_router(self, platforms: Mapping[str, Platform]) -> CommandRouter:
        return CommandRouter(
            CommandContext(
                self.settings,
                self.memory,
                self.roster,
                self.models.meter,
                self.models,
                self.pipeline,
                self.dreams,
                self.now,
                self.zone,
                platforms,
            )
        )

    async def warm_up(self) -> None:
        """Download and load the models now, while the operator watches, not at the first message."""
        for fault in self.roster.faults:
            logger.warning("%s", fault.text)
        self.models.chat.start()
        index = self.memory.index
        if self.settings.embedder.base_url is None:  # an endpoint that hangs must not hold up the start
            index.vector_of("hello")
        load_word_lists()
        gc.freeze()  # or each full collection would walk the libraries' objects, and stall the event loop

    async def close(self) -> None:
        await self.models.close()
        if "pipeline" in vars(self):
            self.pipeline.drafter.close()
        if "leases" in vars(self):
            self.leases.close()
        self.memory.close()
