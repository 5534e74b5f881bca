"""Serves /health and /metrics, from a thread, so that a stuck event loop is reported and not just silent."""

import asyncio
import json
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from dreamkin_bot.config.server_sections import ProcessRole
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.metrics import registry_of
from dreamkin_memory.base.errors import DreamkinError, StoreError
from dreamkin_memory.store.tables.operations import leases

_PATIENCE_SECONDS = 3


@contextmanager
def monitored(installation: Installation, dispatcher: Dispatcher, stopping: asyncio.Event) -> Iterator[None]:
    settings, loop = installation.settings.monitoring, asyncio.get_running_loop()
    if settings.port is None:
        yield
        return
    # Summing a day's calls is dear, so it is left to the role that one process plays.
    registry = registry_of(installation, with_spending=ProcessRole.SCHEDULER in dispatcher.roles)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._answer(HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(registry))
            elif path == "/health":
                health = _health(installation, dispatcher, loop, stopping=stopping.is_set())
                status = HTTPStatus.OK if health["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE
                self._answer(status, "application/json", json.dumps(health).encode() + b"\n")
            else:
                self._answer(HTTPStatus.NOT_FOUND, "text/plain", b"Try /health or /metrics.\n")

        def _answer(self, status: HTTPStatus, kind: str, body: bytes) -> None:
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET

    try:
        server = Server((settings.host, settings.port), Handler)
    except OSError as error:
        raise DreamkinError(
            f"Cannot serve health and metrics on {settings.host}:{settings.port} ({error.strerror}). "
            "Give each process a monitoring.port of its own, and check monitoring.host."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="monitoring", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _health(
    installation: Installation, dispatcher: Dispatcher, loop: asyncio.AbstractEventLoop, *, stopping: bool
) -> dict[str, object]:
    """Work goes on without Redis, so its absence is only a warning."""
    faults, leading = ["The process is stopping."] if stopping else [], []
    turned = threading.Event()
    loop.call_soon_threadsafe(turned.set)
    if not turned.wait(_PATIENCE_SECONDS):
        faults.append(f"The process has not responded for {_PATIENCE_SECONDS} s.")
    try:
        with installation.store.reading() as db:
            own = select(leases.c.kind).filter_by(holder=installation.leases.id, subject=0)
            leading = sorted(db.scalars(own))
        faults += filter(None, [installation.leases.trouble])
    except StoreError as error:
        faults.append(str(error))
    return {
        "healthy": not faults,
        "roles": sorted(dispatcher.roles),
        "leading": leading,
        "faults": faults,
        "warnings": list(filter(None, [dispatcher.hints.trouble])),
    }
