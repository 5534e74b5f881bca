"""A client for any OpenAI-compatible chat endpoint, which learns what its endpoint does not accept."""

from dataclasses import replace

import httpx2
import openai

from dreamkin_bot.llm.api_errors import NO_KEY, explain
from dreamkin_bot.llm.wire_format import Quirk, body_for, quirk_behind, read_answer
from dreamkin_memory import Completion, InvalidAnswerError, Request


class Endpoint:
    def __init__(self, url: str, name: str, key: str | None, timeout: float, section: str = "model") -> None:
        """Make a client.

        `section` is the part of the settings that chose this endpoint, for errors to point at.
        """
        self._name = name
        self._section = section
        self._quirks: frozenset[Quirk] = frozenset()
        self._client = openai.AsyncOpenAI(base_url=url, api_key=key or NO_KEY, timeout=timeout, max_retries=0)

    async def complete(self, request: Request) -> Completion:
        quirks = self._quirks
        body = body_for(request, self._name, quirks)
        try:
            # Not `chat.completions.create`, which spends 4 ms on checking the types in a prompt.
            response = await self._client.post("/chat/completions", cast_to=httpx2.Response, body=body)
            completion = read_answer(response.text, self._name)
        except (openai.OpenAIError, ValueError) as error:
            refused = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
            if refused and (quirk := quirk_behind(str(error), request, quirks)):
                self._quirks |= {quirk}
                return await self.complete(request)
            raise explain(error, self._client, self._section) from error
        if not request.tools:
            completion = replace(completion, calls=())
        if completion.text or completion.calls:
            return completion
        if completion.cut_off and Quirk.THINKS not in quirks:
            self._quirks |= {Quirk.THINKS}
            return await self.complete(request)
        raise InvalidAnswerError(
            f"The model {self._name} gave an empty answer. Try again, or choose another.", retry_in=0
        )

    async def close(self) -> None:
        await self._client.close()
