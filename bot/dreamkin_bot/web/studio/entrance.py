"""Lets into the studio only a browser that has followed the link which the command printed."""

import secrets
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response

from dreamkin_bot.web.request_guard import RequestRefusal

ENTRANCE = "/enter"
_LOCKED = (
    "Open the link that Dreamkin printed when it started: each start prints a new one. "
    "If you have typed something here, open that link in another tab, and then send this again."
)


@dataclass(frozen=True)
class Login:
    """Lets in the browser that followed the printed link.

    Its secrets last as long as the process, and are stored nowhere.
    """

    token: str = field(default_factory=secrets.token_urlsafe)
    _pass: str = field(default_factory=secrets.token_urlsafe)

    def check(self, request: Request) -> RequestRefusal | None:
        if request.scope["path"].startswith("/static/"):
            return None
        if request.scope["path"] == ENTRANCE:
            return (
                None
                if _same(request.query_params.get("token", ""), self.token)
                else RequestRefusal(401, _LOCKED)
            )
        if not _same(request.cookies.get(_cookie(request), ""), self._pass):
            return RequestRefusal(401, _LOCKED)
        # To a cookie, another port of this machine is the same site. Even a look writes to the audit log.
        if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return RequestRefusal(403, "Another site sent you here. Type the studio's address yourself.")
        return None

    def let_in(self, request: Request, response: Response) -> None:
        secure = request.url.scheme == "https"
        response.set_cookie(_cookie(request), self._pass, httponly=True, samesite="strict", secure=secure)


def _cookie(request: Request) -> str:
    """Name this studio's cookie.

    Cookies know no ports, and two studios on one machine must not lock each other.
    """
    return f"dreamkin-studio-{request.scope['server'][1]}"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
