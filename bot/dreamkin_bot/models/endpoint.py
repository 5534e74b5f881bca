"""A client for any OpenAI-compatible chat endpoint, which learns what its endpoint does not accept."""

import re
from enum import Enum, auto
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from dreamkin_bot.models.failures import NO_KEY, explain
from dreamkin_memory.errors import InvalidAnswerError, ModelError
from dreamkin_memory.protocols import Completion, Request, Turn

_THINKING_TOKENS = 4096
_THOUGHT = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL | re.IGNORECASE)
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


class Quirk(Enum):
    NEW_CAP_NAME = auto()
    NO_TEMPERATURE = auto()
    NO_SCHEMA = auto()
    NO_JSON_MODE = auto()
    THINKS = auto()  # spends output tokens on reasoning before it answers


class Endpoint:
    def __init__(self, url: str, name: str, key: str | None, timeout: float, section: str = "model") -> None:
        """`section` is the part of the settings that chose this endpoint, for errors to point at."""
        self._section = section
        self._name = name
        self._quirks: set[Quirk] = set()
        self._client = openai.AsyncOpenAI(base_url=url, api_key=key or NO_KEY, timeout=timeout, max_retries=0)

    async def complete(self, request: Request) -> Completion:
        quirks = set(self._quirks)
        try:
            response = await self._client.chat.completions.create(**self._body(request, quirks))
        except (openai.OpenAIError, ValueError) as error:  # a body that is not JSON raises the second
            if quirk := _quirk_behind(error, request, quirks):
                self._quirks.add(quirk)
                return await self.complete(request)
            raise explain(error, self._client, self._section) from error
        completion = self._read(response)
        if completion.text:
            return completion
        if completion.cut_off and Quirk.THINKS not in quirks:
            self._quirks.add(Quirk.THINKS)
            return await self.complete(request)
        raise InvalidAnswerError(
            f"The model {self._name} gave an empty answer. Try again, or choose another."
        )

    async def close(self) -> None:
        await self._client.close()

    def _body(self, request: Request, quirks: set[Quirk]) -> dict[str, Any]:
        cap = "max_completion_tokens" if Quirk.NEW_CAP_NAME in quirks else "max_tokens"
        body: dict[str, Any] = {
            "model": self._name,
            "messages": [{"role": turn.role, "content": _content(turn)} for turn in request.turns],
            cap: request.max_tokens + (_THINKING_TOKENS if Quirk.THINKS in quirks else 0),
        }
        if Quirk.NO_TEMPERATURE not in quirks:
            body["temperature"] = request.temperature
        if request.answer_type and Quirk.NO_SCHEMA not in quirks:
            schema = {"name": request.answer_type.__name__, "schema": request.answer_type.model_json_schema()}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.answer_type and Quirk.NO_JSON_MODE not in quirks:
            body["response_format"] = {"type": "json_object"}
        return body

    def _read(self, response: object) -> Completion:
        """With status 200 the SDK passes on whatever came: a web page, an error, or half an answer."""
        choice = response.choices[0] if isinstance(response, ChatCompletion) and response.choices else None
        content = getattr(getattr(choice, "message", None), "content", False)
        if choice is None or not isinstance(content, str | None):
            raise ModelError(
                f"{self._client.base_url} did not answer as a chat endpoint does. "
                f"Check {self._section}.base_url, which usually ends in /v1."
            )
        text = _THOUGHT.sub("", content or "").strip().encode(errors="replace").decode()
        return Completion(text, self._name, cut_off=choice.finish_reason == "length")


def _quirk_behind(error: Exception, request: Request, known: set[Quirk]) -> Quirk | None:
    if not isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
        return None
    complaint = error.message.lower()
    format_refused = request.answer_type is not None and (
        "response_format" in complaint or "json" in complaint
    )
    suspects = {
        Quirk.NEW_CAP_NAME: "max_completion_tokens" in complaint,
        Quirk.NO_TEMPERATURE: "temperature" in complaint,
        Quirk.NO_SCHEMA: format_refused,
        Quirk.NO_JSON_MODE: format_refused,
    }
    return next((quirk for quirk, named in suspects.items() if named and quirk not in known), None)


def _content(turn: Turn) -> str | list[dict[str, Any]]:
    text = _defuse(turn.text)
    if turn.image is None:
        return text
    return [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": turn.image}}]


def _defuse(text: str) -> str:
    """Local servers read `<|im_start|>` and its kin as the start of a new turn, wherever they stand."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)
