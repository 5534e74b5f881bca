"""Puts the API's routes together behind its keys, and serves them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from dreamkin_bot import console
from dreamkin_bot.runtime.http_server import serving, until_stopped
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.scheduler import scheduling
from dreamkin_bot.web.api import chat_routes, memory_routes
from dreamkin_bot.web.api.errors import handle_errors
from dreamkin_bot.web.api.holder import DESCRIPTION, MOST_BYTES, KeyCheck
from dreamkin_bot.web.api.schema import Error
from dreamkin_memory import list_api_keys


def api_app(installation: Installation) -> FastAPI:
    app = FastAPI(
        title="Dreamkin",
        version="1",
        openapi_url=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": Error}, "5XX": {"model": Error}},
    )
    app.include_router(chat_routes.router)
    app.include_router(memory_routes.router)
    handle_errors(app)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    app.add_middleware(KeyCheck, installation)
    return app


@asynccontextmanager
async def api_open(installation: Installation) -> AsyncIterator[str]:
    """Serve the API, and print and yield the address to give a client."""
    settings = installation.settings.api
    async with serving(api_app(installation), settings.host, settings.port, "api") as address:
        console.show(f"The API is at {address}/v1")
        if not await installation.store.read(list_api_keys):
            console.tell("There is no key yet. Make one with: dreamkin key add --user NAME")
        yield f"{address}/v1"


async def serve_api(installation: Installation) -> None:
    await installation.warm_up()
    async with api_open(installation):
        with scheduling(*installation.jobs_alone()):
            await until_stopped()
