"""The parts of an installation that a conversation uses."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Self

from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.commands.router import CommandRouter
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory import LOCAL, Clock, MemoryService
from dreamkin_personality.character.roster import Roster


@dataclass(frozen=True)
class ChatParts:
    settings: Settings
    memory: MemoryService
    roster: Roster
    models: Models
    pipeline: Pipeline
    router: CommandRouter
    run_chores: Callable[[], Awaitable[None]]
    follow_changes: Callable[[], Awaitable[None]]
    now: Clock
    zone: tzinfo

    @classmethod
    def of(cls, whole: Installation) -> Self:
        router = whole.command_router({LOCAL: LocalPlatform()})
        return cls(
            whole.settings,
            whole.memory,
            whole.roster,
            whole.models,
            whole.pipeline,
            router,
            whole.scheduler.catch_up,
            whole.follow_changes,
            whole.now,
            whole.zone,
        )
