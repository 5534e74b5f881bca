"""A chat model as the rest of the program calls it: metered, retried, and with a fallback."""

import asyncio
import logging
import math
import time
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dreamkin_bot.config.settings import ModelSettings
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.profiles import is_tiny
from dreamkin_bot.llm.streams import Stream, drain
from dreamkin_memory import CapReachedError, Completion, ModelError, Profile, PromptTooLongError, Request

if TYPE_CHECKING:
    from dreamkin_bot.llm.endpoint import Endpoint
    from dreamkin_bot.llm.local_server import LocalServer

_PAUSES = (0.5, 2.0)  # seconds before each further attempt

logger = logging.getLogger(__name__)


@dataclass
class _Progress:
    live: bool  # whether someone sees the pieces as they come
    shown: bool = False


class ModelClient:
    def __init__(
        self,
        settings: ModelSettings,
        meter: Meter | None = None,
        fallback: "ModelClient | None" = None,
        section: str = "model",
    ) -> None:
        self.settings = settings
        self.overflows = 0  # how often a reply's prompt has had to be halved to fit this model
        self._meter = meter
        self._fallback = fallback
        self._section = section
        self._endpoint: Endpoint | None = None
        self._server: LocalServer | None = None

    @property
    def profile(self) -> Profile:
        in_process = self.settings.base_url is None
        tiny = is_tiny(self.settings.name, in_process) if self.settings.tiny is None else self.settings.tiny
        if in_process:
            return Profile(4096 if tiny else 16_384, tiny=tiny, in_process=True)
        return Profile(tiny=tiny)

    def start(self) -> "Endpoint":
        """Get ready to answer. The first time ever, the built-in model is downloaded and converted."""
        self._endpoint = self._endpoint or self._connect()
        return self._endpoint

    async def stream(self, request: Request) -> Stream:
        """Retries and the fallback model apply until the first piece has been passed on."""
        async with aclosing(self._answer(request, _Progress(live=True))) as pieces:
            async for piece in pieces:
                yield piece

    async def complete(self, request: Request) -> Completion:
        """Nobody sees the pieces, so an answer that breaks off is tried again too."""
        return await drain(self._answer(request, _Progress(live=False)))

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()
        self._server = None  # it stops when the last reference goes

    async def _answer(self, request: Request, progress: _Progress) -> Stream:
        call = self._persist(request, progress)
        try:
            async with aclosing(
                self._meter.run(request, self.settings, call) if self._meter else call
            ) as pieces:
                async for piece in pieces:
                    yield piece
        except (CapReachedError, PromptTooLongError):
            raise
        except ModelError as error:
            if self._fallback is None or progress.shown:
                raise
            logger.warning("Using the fallback model. %s", error)
            async with aclosing(self._fallback._answer(request, progress)) as pieces:
                async for piece in pieces:
                    yield piece

    async def _persist(self, request: Request, progress: _Progress) -> Stream:
        endpoint = self.start()
        deadline = time.monotonic() + self.settings.retry_seconds
        for pause in (*_PAUSES, math.inf):
            try:
                async with aclosing(endpoint.stream(request)) as pieces:
                    async for piece in pieces:
                        progress.shown = progress.live
                        yield piece
                return
            except ModelError as error:
                wait = math.inf if error.retry_in is None else max(pause, error.retry_in)
                if progress.shown or time.monotonic() + wait > deadline:
                    raise
                await asyncio.sleep(wait)

    def _connect(self) -> "Endpoint":
        from dreamkin_bot.llm.endpoint import Endpoint

        settings = self.settings
        if settings.base_url:
            key = settings.api_key.get_secret_value() if settings.api_key else None
            return Endpoint(
                str(settings.base_url), settings.name, key, settings.timeout_seconds, self._section
            )

        from dreamkin_bot.llm.local_server import PATIENCE_SECONDS, LocalServer

        self._server = LocalServer(settings.name, self.profile.context)
        return Endpoint(self._server.url, settings.name, self._server.key, PATIENCE_SECONDS)
