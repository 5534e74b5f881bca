"""An installation's models, by what each is used for."""

from functools import cached_property
from typing import TYPE_CHECKING

from dreamkin_bot.config.settings import ModelSettings, Settings
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.model_client import ModelClient

if TYPE_CHECKING:
    from dreamkin_bot.llm.media_models import MediaModels


class Models:
    """Builds each client when it is first needed.

    Dreams and review use the chat model unless told otherwise.
    """

    def __init__(self, settings: Settings, meter: Meter) -> None:
        self._settings, self.meter = settings, meter
        self._clients: list[ModelClient] = []

    @cached_property
    def chat(self) -> ModelClient:
        return self._client(self._settings.model, "model", self._fallback)

    @cached_property
    def dream(self) -> ModelClient:
        settings = self._settings.dream_model.beside(self._settings.model)
        return self._client(settings, "dream_model", self._fallback) if settings else self.chat

    @cached_property
    def review(self) -> ModelClient:
        settings = self._settings.review_model.beside(self._settings.model)
        return self._client(settings, "review_model", self._fallback) if settings else self.chat

    @cached_property
    def media(self) -> "MediaModels":
        from dreamkin_bot.llm.media_models import MediaModels  # the SDK is slow to import

        return MediaModels(self._settings, self.meter)

    async def close(self) -> None:
        for client in self._clients:
            await client.close()
        if "media" in vars(self):
            await self.media.close()

    @cached_property
    def _fallback(self) -> ModelClient | None:
        settings = self._settings.fallback_model.beside(self._settings.model)
        return self._client(settings, "fallback_model", None) if settings else None

    def _client(self, settings: ModelSettings, section: str, fallback: ModelClient | None) -> ModelClient:
        self._clients.append(ModelClient(settings, self.meter, fallback, section))
        return self._clients[-1]
