"""Starts the HTTP servers: the studio, the diary, and health and metrics."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from anyio.from_thread import start_blocking_portal
from starlette.types import ASGIApp

from dreamkin_memory import DreamkinError

_MOST_CONNECTIONS = 200
_GRACE_SECONDS = 3


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the command that is running."""
        yield


@asynccontextmanager
async def serving(
    app: ASGIApp, host: str, port: int, section: str, proxies: Sequence[str] = ()
) -> AsyncIterator[str]:
    """Yield the address of the pages. No request is logged, since it may hold a token or a search."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise DreamkinError(
            f"Cannot serve the {section} on {host}, port {port}: {cause}. "
            f"Give each process a {section}.port of its own, or change {section}.host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each page waits 40 ms for an ACK
    server = _Server(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=list(proxies),
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{listener.getsockname()[1]}"
    with listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            while not (server.started or running.done()):  # noqa: ASYNC110  it offers nothing to wait on
                await asyncio.sleep(0.005)
            yield address
        finally:
            server.should_exit = True
            await running


async def until_stopped() -> None:
    """Wait for Ctrl-C or SIGTERM."""
    stopped = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has only Ctrl-C
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    with suppress(asyncio.CancelledError):
        await stopped.wait()


@contextmanager
def serving_in_thread(app: ASGIApp, host: str, port: int, section: str) -> Iterator[None]:
    """Serve from an event loop of its own, which goes on answering while the main one is stuck."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(serving(app, host, port, section)),
    ):
        yield
