"""A chat model as the rest of the program calls it: metered, retried, and with a fallback."""

import asyncio
import logging
import math
import time
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Self

from dreamkin_bot.config.model_sections import ModelSettings, Tuning
from dreamkin_bot.llm.answer_stream import Stream, drain
from dreamkin_bot.llm.endpoint import Endpoint
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.wire.request_body import cap_for
from dreamkin_memory import (
    CapReachedError,
    Completion,
    ContentRefusedError,
    ModelError,
    Profile,
    PromptTooLongError,
    Request,
)

_PAUSES = (0.5, 2.0)  # seconds before each further attempt

logger = logging.getLogger(__name__)


@dataclass
class ModelClient:
    endpoint: Endpoint
    meter: Meter | None = None
    fallback: "ModelClient | None" = None
    tuning: Tuning | None = None  # a character's

    @property
    def settings(self) -> ModelSettings:
        return self.endpoint.settings.tuned(self.tuning) if self.tuning else self.endpoint.settings

    @property
    def profile(self) -> Profile:
        return self.endpoint.profile

    def tuned(self, tuning: Tuning | None) -> Self:
        return replace(self, tuning=tuning) if tuning else self

    def start(self) -> None:
        """Load a built-in model. This blocks."""
        self.endpoint.start()

    async def ready(self) -> Self:
        """Bring `profile` up to date with what the endpoint tells, before a prompt is sized by it."""
        await self.endpoint.ready()
        return self

    def stream(self, request: Request) -> Stream:
        """Retries and the fallback model apply until the first piece has been passed on."""
        return self._answer(request, live=True)

    async def complete(self, request: Request) -> Completion:
        """Nobody sees the pieces, so an answer that breaks off is tried again too."""
        return await drain(self._answer(request, live=False))

    async def close(self) -> None:
        await self.endpoint.close()

    async def _answer(self, request: Request, *, live: bool) -> Stream:
        call, shown = self._persist(request, live=live), False
        most = cap_for(request, self.endpoint.abilities)
        try:
            async with aclosing(
                self.meter.run(request, self.settings, call, most) if self.meter else call
            ) as pieces:
                async for piece in pieces:
                    shown = True
                    yield piece
            return
        except ModelError as error:
            if self.fallback is None or shown or isinstance(error, CapReachedError | PromptTooLongError):
                raise
            logger.warning("Using the fallback model. %s", first := error)
        try:
            async with aclosing(self.fallback._answer(request, live=live)) as pieces:
                async for piece in pieces:
                    yield piece
        except ModelError as error:  # a refused message must be set aside, even if the fallback is down
            raise (first if isinstance(first, ContentRefusedError) else error) from None

    async def _persist(self, request: Request, *, live: bool) -> Stream:
        settings, shown = self.settings, False
        deadline = time.monotonic() + settings.retry_seconds
        for pause in (*_PAUSES, math.inf):
            try:
                async with aclosing(self.endpoint.stream(request, settings, live=live)) as pieces:
                    async for piece in pieces:
                        shown = True
                        yield piece
                return
            except ModelError as error:
                wait = math.inf if error.retry_in is None else max(pause, error.retry_in)
                if shown or time.monotonic() + wait > deadline:
                    raise
                await asyncio.sleep(wait)
