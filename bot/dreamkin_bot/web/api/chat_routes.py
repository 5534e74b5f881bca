"""OpenAI's routes: the characters as models, and chat completions, whole or streamed."""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from dreamkin_bot.web.api.holder import Asking
from dreamkin_bot.web.api.schema import Answer, ChatCompletion, ChatRequest, Choice, Model, ModelList, Usage
from dreamkin_memory import tokens

router = APIRouter(prefix="/v1", tags=["Chat"])


async def _until_sent() -> AsyncIterator[AsyncExitStack]:
    """Close what a response was made from once it has been sent, or its reader has gone."""
    async with AsyncExitStack() as stack:
        yield stack


@router.get("/models")
async def list_models(holder: Asking) -> ModelList:
    """List the characters."""
    return ModelList(data=[Model(id=name) for name in holder.installation.roster.names])


@router.get("/models/{model}")
async def get_model(holder: Asking, model: str) -> Model:
    return Model(id=holder.character(model))


@router.post(
    "/chat/completions",
    response_model=ChatCompletion,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def complete_chat(
    holder: Asking, request: ChatRequest, stack: Annotated[AsyncExitStack, Depends(_until_sent)]
) -> ChatCompletion | StreamingResponse:
    """Talk with a character. Only what follows its last reply is new: it has the rest in its own log."""
    await holder.require_welcome()
    chat = holder.chat(request.model)
    pieces = await stack.enter_async_context(
        aclosing(chat.respond(holder.key, holder.secret, request.messages, live=bool(request.stream)))
    )
    said = [await anext(pieces, "")]  # so that a failure before the first word has its own status
    name, created = f"chatcmpl-{secrets.token_hex(12)}", int(holder.installation.now().timestamp())

    def usage() -> Usage:
        read, written = chat.prompt_tokens, tokens("".join(said))
        return Usage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)

    def event(**fields: object) -> str:
        head = {"id": name, "object": "chat.completion.chunk", "created": created, "model": chat.character}
        return f"data: {json.dumps(head | fields)}\n\n"

    def delta(finish_reason: str | None = None, **change: str) -> str:
        return event(choices=[{"index": 0, "delta": change, "finish_reason": finish_reason}])

    async def events() -> AsyncIterator[str]:
        yield delta(role="assistant", content=said[0])
        async for piece in pieces:
            said.append(piece)
            yield delta(content=piece)
        yield delta("stop")
        if request.stream_options and request.stream_options.include_usage:
            yield event(choices=[], usage=usage().model_dump())
        yield "data: [DONE]\n\n"

    if request.stream:
        return StreamingResponse(
            events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
        )
    said += [piece async for piece in pieces]
    choice = Choice(message=Answer(content="".join(said)))
    return ChatCompletion(id=name, created=created, model=chat.character, choices=[choice], usage=usage())
