"""Serves /health and /metrics, from a thread, so that a stuck event loop is reported and not just silent."""

import asyncio
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dreamkin_bot.commands.admin.health import missing_worker
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.http_server import serving_in_thread
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.metrics import registry_of
from dreamkin_memory import StoreError, roles_led_by

_PATIENCE_SECONDS = 3


@contextmanager
def monitored(installation: Installation, dispatcher: Dispatcher, stopping: asyncio.Event) -> Iterator[None]:
    settings, loop = installation.settings.monitoring, asyncio.get_running_loop()
    if settings.port is None:
        yield
        return
    # Summing a day's calls is dear, so it is left to the role that one process plays.
    registry = registry_of(
        installation.store, installation.models.meter, with_spending=ProcessRole.SCHEDULER in dispatcher.roles
    )

    def metrics(request: Request) -> Response:
        return Response(generate_latest(registry), headers={"content-type": CONTENT_TYPE_LATEST})

    def health(request: Request) -> Response:
        state = _health(installation, dispatcher, loop, stopping=stopping.is_set())
        status = HTTPStatus.OK if state["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE
        return Response(json.dumps(state) + "\n", status, media_type="application/json")

    def elsewhere(request: Request) -> Response:
        return Response("Try /health or /metrics.\n", HTTPStatus.NOT_FOUND, media_type="text/plain")

    app = Starlette(
        routes=[Route("/metrics", metrics), Route("/health", health), Route("/{path:path}", elsewhere)]
    )
    with serving_in_thread(app, settings.host, settings.port, "monitoring"):
        yield


def _health(
    installation: Installation, dispatcher: Dispatcher, loop: asyncio.AbstractEventLoop, *, stopping: bool
) -> dict[str, object]:
    """What restarting this process would not mend, such as no Redis or no worker, is only a warning."""
    store, leases = installation.store, installation.leases
    faults, leading = ["The process is stopping."] if stopping else [], []
    warnings = list(filter(None, [dispatcher.hints.trouble, installation.memory.trouble]))
    turned = threading.Event()
    loop.call_soon_threadsafe(turned.set)
    if not turned.wait(_PATIENCE_SECONDS):
        faults.append(f"The process has not responded for {_PATIENCE_SECONDS} s.")
    try:
        with store.reading() as db:
            leading = roles_led_by(db, leases.id)
            warnings += missing_worker(db, installation.now())
        faults += filter(None, [leases.trouble])
    except StoreError as error:
        faults.append(str(error))
    return {
        "healthy": not faults,
        "roles": sorted(dispatcher.roles),
        "leading": leading,
        "faults": faults,
        "warnings": warnings,
    }
