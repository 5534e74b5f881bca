"""Turns away, before any of its body is read, a request that no page of ours would have made."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from dreamkin_bot.web.rendering import Pages

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class RequestRefusal:
    status: int
    text: str


@dataclass(frozen=True)
class RequestGuard:
    app: FastAPI
    pages: Pages
    host_names: Collection[str]  # besides those of loopback
    most_bytes: int
    roomier: Mapping[str, int] = field(default_factory=dict)  # the paths that take more
    check: Callable[[Request], RequestRefusal | None] = lambda request: None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # A page must not outlive, in any cache, what has been erased or unpublished.
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                if message["status"] == 303 and "hx-request" in request.headers:
                    # A script cannot see a redirect, and would fetch the next page only to throw it away.
                    message["status"], headers["HX-Redirect"] = 200, headers["location"]
            await send(message)

        request = Request(scope)
        refusal = self._foreign_host(request) or self.check(request) or self._unwanted_form(request)
        answer = self.pages.trouble(refusal.status, refusal.text, bare=True) if refusal else self.app
        await answer(scope, receive, send_guarded)

    def _foreign_host(self, request: Request) -> RequestRefusal | None:
        """Check the host that a request names.

        Another site's name can be made to point at this machine, and its pages could then read ours.
        """
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) in (*_LOOPBACK, *map(str.lower, self.host_names)):
            return None
        return RequestRefusal(
            421, f"These pages are not served under that name. Add it to {self.pages.part}.host_names."
        )

    def _unwanted_form(self, request: Request) -> RequestRefusal | None:
        if request.method in ("GET", "HEAD"):
            return None
        if request.headers.get("origin", "").partition("://")[2].lower() != request.headers["host"].lower():
            return RequestRefusal(403, "That form came from another site, so nothing was done.")
        length = request.headers.get("content-length", "")
        most = self.roomier.get(request.scope["path"], self.most_bytes)
        if not length.isdecimal() or "transfer-encoding" in request.headers:
            return RequestRefusal(411, "That form did not state its length, so nothing was done.")
        if int(length) > most:
            limit = f"{most // 1_000_000} MB" if most >= 1_000_000 else f"{most // 1000} kB"
            return RequestRefusal(413, f"That is larger than the limit of {limit}. Send less.")
        return None
