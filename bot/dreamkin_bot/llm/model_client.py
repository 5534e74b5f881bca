"""A chat model as the rest of the program calls it: metered, retried, and with a fallback."""

import asyncio
import logging
import time
from typing import TYPE_CHECKING

from dreamkin_bot.config.settings import ModelSettings
from dreamkin_bot.llm.meter import Meter
from dreamkin_memory import CapReachedError, Completion, ModelError, PromptTooLongError, Request

if TYPE_CHECKING:
    from dreamkin_bot.llm.endpoint import Endpoint
    from dreamkin_bot.llm.local_server import LocalServer

_PAUSES = (0.5, 2.0)  # seconds before each further attempt

logger = logging.getLogger(__name__)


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
    def small(self) -> bool:
        return self.settings.base_url is None

    def start(self) -> "Endpoint":
        """Get ready to answer. The first time ever, the built-in model is downloaded and converted."""
        self._endpoint = self._endpoint or self._connect()
        return self._endpoint

    async def complete(self, request: Request) -> Completion:
        try:
            if self._meter:
                return await self._meter.run(request, self.settings, self._persist)
            return await self._persist(request)
        except (CapReachedError, PromptTooLongError):
            raise
        except ModelError as error:
            if self._fallback is None:
                raise
            logger.warning("Using the fallback model. %s", error)
            return await self._fallback.complete(request)

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()
        self._server = None  # it stops when the last reference goes

    async def _persist(self, request: Request) -> Completion:
        endpoint = self.start()
        deadline = time.monotonic() + self.settings.retry_seconds
        for pause in _PAUSES:
            try:
                return await endpoint.complete(request)
            except ModelError as error:
                if error.retry_in is None or time.monotonic() + max(pause, error.retry_in) > deadline:
                    raise
                await asyncio.sleep(max(pause, error.retry_in))
        return await endpoint.complete(request)

    def _connect(self) -> "Endpoint":
        from dreamkin_bot.llm.endpoint import Endpoint

        settings = self.settings
        if settings.base_url:
            key = settings.api_key.get_secret_value() if settings.api_key else None
            return Endpoint(
                str(settings.base_url), settings.name, key, settings.timeout_seconds, self._section
            )

        from dreamkin_bot.llm.local_server import PATIENCE_SECONDS, LocalServer

        self._server = LocalServer(settings.name)
        return Endpoint(self._server.url, settings.name, self._server.key, PATIENCE_SECONDS)
