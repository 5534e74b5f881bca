"""One model at one endpoint. It is asked as its profile says, and differently when that is refused."""

import asyncio
import math
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import httpx2
from pydantic import SecretStr
from pydantic_core import from_json

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.providers import PROVIDERS, THINKING_TOKENS, Abilities
from dreamkin_bot.llm.abilities.discovery import ask_about
from dreamkin_bot.llm.abilities.profiles import Told, abilities_of, is_tiny, provider_of
from dreamkin_bot.llm.abilities.quirks import Kind, Quirk, Quirks, adapted
from dreamkin_bot.llm.abilities.remedies import remedy_for, room_to_think, shorter_answer
from dreamkin_bot.llm.answer_stream import Stream, drain
from dreamkin_bot.llm.api_errors import FAILURES, error_for
from dreamkin_bot.llm.wire import anthropic
from dreamkin_bot.llm.wire.answer import Answer
from dreamkin_bot.llm.wire.connection import DONE, Connection, secrets_in
from dreamkin_bot.llm.wire.refusals import RefusedError
from dreamkin_bot.llm.wire.request_body import Body, body_for, least_answer, size_for
from dreamkin_bot.llm.wire.visible_text import VisibleText
from dreamkin_memory import (
    Completion,
    InvalidAnswerError,
    ModelError,
    Profile,
    PromptTooLongError,
    Request,
    translatable,
)

if TYPE_CHECKING:
    from dreamkin_bot.llm.local_server import LocalServer

_ASKED_AGAIN_AFTER = timedelta(minutes=15)  # a server may have been restarted with another context
_TINY_CONTEXT = 4096  # to run a tiny model with


class Endpoint:
    def __init__(self, settings: ModelSettings, section: str = "model", quirks: Quirks | None = None) -> None:
        """`section` is the part of the settings that chose this endpoint, for errors to point at."""
        self.settings, self.section = settings, section
        self.quirks = quirks or Quirks(settings.name)
        self.told = Told()
        self.declared = abilities_of(settings, self.told)
        self._told_at: datetime | None = None
        self._connection: Connection | None = None
        self._server: LocalServer | None = None
        self._starting, self._asking = threading.Lock(), asyncio.Lock()

    @property
    def abilities(self) -> Abilities:
        return adapted(self.declared, self.quirks.current())

    @property
    def profile(self) -> Profile:
        abilities, tiny = self.abilities, is_tiny(self.settings, self.told)
        in_process = self.settings.base_url is None
        context = abilities.context or (_TINY_CONTEXT if tiny and in_process else Profile.context)
        return Profile(context, min(abilities.max_output or Profile.max_output, context), tiny, in_process)

    def start(self) -> Connection:
        """Get ready to answer. This blocks, the first time for as long as a built-in model takes to fetch."""
        with self._starting:
            settings = self.settings
            if self._connection is None and settings.base_url:
                self._connection = connect(settings)
            elif self._connection is None:
                from dreamkin_bot.llm.local_server import LocalServer

                self._server = LocalServer(settings.name, self.profile.context)
                self._connection = Connection(self._server.url, SecretStr(self._server.key), {})
            return self._connection

    async def ready(self) -> Connection:
        """Start, and ask the endpoint about the model if that is due. One that is down is asked next time."""
        connection = self._connection or await asyncio.to_thread(self.start)
        async with self._asking:
            now = self.quirks.clock()
            if self._told_at is None or now - self._told_at > _ASKED_AGAIN_AFTER:
                try:
                    self.told = self.told.updated(await ask_about(connection, self.settings))
                except httpx2.ConnectError:
                    return connection
                except (httpx2.HTTPError, TimeoutError):
                    pass
                self.declared, self._told_at = abilities_of(self.settings, self.told), now
        return connection

    async def stream(
        self, request: Request, settings: ModelSettings | None = None, *, live: bool = True
    ) -> Stream:
        """`settings` are this model's, as tuned for a character. Pieces come only if it is `live`."""
        connection, settings = await self.ready(), settings or self.settings
        tried: list[Quirk] = []
        wasted, shown = 0, False
        while True:
            abilities = self._able_to_fit(request, tried)
            body = body_for(request, settings, abilities)
            answer = Answer(VisibleText(in_thought=abilities.in_thought))
            try:
                async with aclosing(_read(connection, body, settings, abilities, answer)) as pieces:
                    async for piece in pieces:
                        if live and piece:
                            shown = True
                            yield piece
                remedy = room_to_think(request, answer, abilities)
            except FAILURES as error:
                remedy = await self._remedy(error, request, body, abilities, tried) if not shown else None
                if remedy is None:
                    secrets = [*connection.secrets, *secrets_in(settings.headers)]
                    raise error_for(error, connection.url, self.section, secrets) from error
            if remedy is None:
                break
            if shown:
                await self.quirks.learn(remedy)
                raise ModelError(
                    translatable("Reasoning left {model} no room to finish. Try again.", model=settings.name),
                    retry_in=0,
                )
            tried.append(remedy)
            wasted += answer.usage.written
        completion = await self._accept(request, body, answer, tried)
        yield replace(completion, tokens_written=(completion.tokens_written or 0) + wasted or None)

    async def complete(self, request: Request) -> Completion:
        return await drain(self.stream(request, live=False))

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()
        self._connection = self._server = None  # it stops when the last reference goes

    def _able_to_fit(self, request: Request, tried: list[Quirk]) -> Abilities:
        """Refuse here what the endpoint would cut without a word."""
        abilities = adapted(self.abilities, tried)
        needed = size_for(request, abilities) + least_answer(request)
        if abilities.truncates and abilities.context and needed > abilities.context:
            raise self._too_long(abilities.context)
        return abilities

    def _too_long(self, context: int) -> PromptTooLongError:
        return PromptTooLongError(
            translatable(
                "A prompt does not fit the {context} tokens of context that {model} has. Give it a longer "
                "context, or lower the token budgets.",
                context=str(context),
                model=self.settings.name,
            )
        )

    async def _remedy(
        self, error: Exception, request: Request, body: Body, abilities: Abilities, tried: list[Quirk]
    ) -> Quirk | None:
        if not isinstance(error, RefusedError):
            return None
        if remedy := remedy_for(error, request, body, abilities, tried):
            return remedy
        if not (error.is_overflow and error.context):
            return None
        if error.context < (abilities.context or math.inf):
            await self.quirks.learn(Quirk(Kind.CONTEXT, error.context))
        return shorter_answer(request, abilities, error.context)

    async def _accept(self, request: Request, body: Body, answer: Answer, tried: list[Quirk]) -> Completion:
        """Make sure of an answer, and learn what it shows."""
        if not self.abilities.context and (context := _cut_at(request, answer)):
            await self.quirks.learn(Quirk(Kind.CONTEXT, context))
            raise self._too_long(context)
        completion = answer.completion(self.settings.name, with_calls="tools" in body)
        if not completion.text and not completion.calls:
            raise InvalidAnswerError(
                translatable(
                    "The model {model} spent all its tokens on reasoning. Try again, or choose another.",
                    model=self.settings.name,
                )
                if completion.cut_off
                else translatable(
                    "The model {model} gave an empty answer. Try again, or choose another.",
                    model=self.settings.name,
                ),
                retry_in=0,
            )
        await self.quirks.confirm(
            each for each in tried if each.kind is not Kind.THINKS or not completion.cut_off
        )
        for kind, field in (
            (Kind.NO_TOOLS, "tools"),
            (Kind.NO_FORCED_CALL, "tool_choice"),
            (Kind.JSON_MODE, "response_format"),
        ):
            if field in body and all(each.kind is not kind for each in tried):
                self.quirks.worked(kind)
        if answer.visible.began_in_thought and not self.declared.in_thought:
            await self.quirks.learn(Quirk(Kind.IN_THOUGHT, True))
        if answer.reasoned and not self.abilities.thinking_tokens and self.settings.reasoning is None:
            await self.quirks.learn(Quirk(Kind.THINKS, THINKING_TOKENS))
        if self.told.context is None and self.declared.truncates:
            self._told_at = None  # the model is loaded now, so its server can tell
        return completion


def connect(settings: ModelSettings) -> Connection:
    provider = PROVIDERS.get(provider_of(settings) or "")
    messages_api = bool(provider and provider.abilities.messages_api)
    return Connection(str(settings.base_url), settings.api_key, settings.headers, anthropic=messages_api)


async def _read(
    connection: Connection, body: Body, settings: ModelSettings, abilities: Abilities, answer: Answer
) -> AsyncGenerator[str, None]:
    path, sent = (
        ("messages", anthropic.as_messages(body)) if abilities.messages_api else ("chat/completions", body)
    )
    seconds, done = settings.timeout_seconds if settings.base_url else None, False
    async with aclosing(connection.events(path, sent, settings.headers, seconds)) as events:
        async for data in events:
            if not (done := data == DONE):
                event = from_json(data)
                for chunk in anthropic.as_chunks(event) if abilities.messages_api else [event]:
                    yield answer.add(chunk)
    if not done and not answer.finish_reason:
        raise httpx2.ReadError("The stream ended early.")
    if not answer.begun:
        raise ValueError("It holds no message.")
    yield answer.finish()


def _cut_at(request: Request, answer: Answer) -> int | None:
    """The context at which a server has cut a prompt: it read a power of two, and far less than was sent."""
    read = answer.usage.prompt_tokens or 0
    context = 2 ** round(math.log2(max(read, 1)))
    sent = sum(len(turn.text) for turn in request.turns) / 4
    return context if context >= 1024 and abs(context - read) <= 8 and sent > 1.2 * read else None
