"""The chat model that the settings ask for: an endpoint, or the built-in model behind the same client."""

import asyncio
from typing import TYPE_CHECKING

from dreamkin_bot.settings import ModelSettings
from dreamkin_memory.protocols import Completion, Request

if TYPE_CHECKING:
    from dreamkin_bot.models.built_in import LocalServer
    from dreamkin_bot.models.endpoint import Endpoint


class Chat:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._endpoint: Endpoint | None = None
        self._server: LocalServer | None = None
        self._starting = asyncio.Lock()

    @property
    def small(self) -> bool:
        return self._settings.base_url is None

    async def start(self) -> "Endpoint":
        """Get ready to answer. The first time ever, the built-in model is downloaded and converted."""
        async with self._starting:
            if self._endpoint is None:
                self._endpoint = self._connect()
            return self._endpoint

    async def complete(self, request: Request) -> Completion:
        return await (await self.start()).complete(request)

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()
        self._server = None  # it stops when the last reference goes

    def _connect(self) -> "Endpoint":
        from dreamkin_bot.models.endpoint import Endpoint

        settings = self._settings
        if settings.base_url:
            key = settings.api_key.get_secret_value() if settings.api_key else None
            return Endpoint(str(settings.base_url), settings.name, key, settings.timeout_seconds)

        from dreamkin_bot.models.built_in import PATIENCE_SECONDS, LocalServer

        self._server = LocalServer(settings.name)
        return Endpoint(self._server.url, settings.name, self._server.key, PATIENCE_SECONDS)
