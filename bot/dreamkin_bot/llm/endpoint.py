"""A client for any OpenAI-compatible chat endpoint, which learns what its endpoint does not accept."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

import httpx2
import openai

from dreamkin_bot.llm.api_errors import NO_KEY, explain
from dreamkin_bot.llm.streams import drain
from dreamkin_bot.llm.wire.answer import Answer
from dreamkin_bot.llm.wire.request_body import Quirk, body_for, quirk_behind
from dreamkin_memory import Completion, InvalidAnswerError, ModelError, Request


class Endpoint:
    def __init__(self, url: str, name: str, key: str | None, timeout: float, section: str = "model") -> None:
        """Make a client.

        `section` is the part of the settings that chose this endpoint, for errors to point at.
        """
        self._name = name
        self._section = section
        self._quirks: frozenset[Quirk] = frozenset()
        self._client = openai.AsyncOpenAI(base_url=url, api_key=key or NO_KEY, timeout=timeout, max_retries=0)

    async def stream(self, request: Request) -> AsyncGenerator[str | Completion, None]:
        while True:
            quirks, answer = self._quirks, Answer()
            try:
                async with aclosing(self._chunks(request, quirks, answer)) as chunks:
                    async for chunk in chunks:
                        if piece := answer.add(chunk):
                            yield piece
                if not answer.begun:
                    raise ValueError("no message")
            except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
                refused = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
                if refused and (quirk := quirk_behind(str(error), request, quirks)):
                    self._quirks |= {quirk}
                    continue
                raise explain(error, self._client, self._section) from error
            if piece := answer.finish():
                yield piece
            completion = answer.completion(self._name)
            completion = completion if request.tools else replace(completion, calls=())
            if completion.text or completion.calls:
                yield completion
                return
            if not completion.cut_off or Quirk.THINKS in quirks:
                raise InvalidAnswerError(
                    f"The model {self._name} gave an empty answer. Try again, or choose another.", retry_in=0
                )
            self._quirks |= {Quirk.THINKS}

    async def complete(self, request: Request) -> Completion:
        return await drain(self.stream(request))

    async def _chunks(
        self, request: Request, quirks: frozenset[Quirk], answer: Answer
    ) -> AsyncGenerator[str, None]:
        # Not `chat.completions.create`, which spends 4 ms on checking the types in a prompt.
        stream = await self._client.post(
            "/chat/completions",
            cast_to=object,
            body=body_for(request, self._name, quirks),
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with aclosing(stream.response) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                yield (await response.aread()).decode()
                return
            async for event in httpx2.EventSource(response):
                if event.data == "[DONE]":
                    return
                yield event.data
        if not answer.finish_reason:
            raise ModelError(f"The answer of {self._name} broke off. Try again.", retry_in=0)

    async def close(self) -> None:
        await self._client.close()
