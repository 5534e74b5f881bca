"""Checks the chat model and the embedder, each with one small request."""

import asyncio

from dreamkin_bot.checkup import Finding, fault, fine, warning
from dreamkin_bot.models import Chat
from dreamkin_bot.models.embedders import embedder_for
from dreamkin_bot.settings import BUILT_IN_MODEL, EmbedderSettings, ModelSettings
from dreamkin_memory.errors import ModelError
from dreamkin_memory.protocols import Request, Turn

_PROBE = Request("check", (Turn("user", "Say hello, in one word."),), max_tokens=16, temperature=0.8)


async def check_model(settings: ModelSettings, section: str = "model") -> list[Finding]:
    if settings.base_url is None and settings.name == BUILT_IN_MODEL:  # a check must not download gigabytes
        return [
            warning(
                "The built-in model is small, and only for trying out. Set model.base_url for a better one."
            )
        ]
    chat = Chat(settings, section=section)
    try:
        await chat.complete(_PROBE)
    except ModelError as error:
        return [fault(error)]
    finally:
        await chat.close()
    return [fine(f"The {section.replace('_', ' ')} {settings.name} answers.")]


async def check_embedder(settings: EmbedderSettings) -> list[Finding]:
    try:
        await asyncio.to_thread(embedder_for(settings).embed, ["hello"])
    except ModelError as error:
        return [fault(error)]
    return [fine(f"The embedder {settings.name} works.")]
