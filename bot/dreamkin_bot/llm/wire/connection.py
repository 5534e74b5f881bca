"""HTTP to one endpoint: its key and headers, and a deadline for each whole answer.

It uses no provider's SDK, since those drop fields that must go back unchanged.
"""

import asyncio
import posixpath
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import Any

import httpx2
from pydantic import SecretStr
from pydantic_core import from_json

from dreamkin_bot.llm.wire.refusals import RefusedError

DONE = "[DONE]"
_LINGER_SECONDS = 0.1  # for the end of a response after its last event, without which it cannot be reused


class Connection:
    def __init__(
        self, url: str, key: SecretStr | None, headers: Mapping[str, SecretStr], *, anthropic: bool = False
    ) -> None:
        self.url = httpx2.URL(url)
        self.secrets = ([key.get_secret_value()] if key else []) + secrets_in(headers)
        self._paging = {"limit": 1000} if anthropic else None  # or it lists 20 models
        own = {"anthropic-version": "2023-06-01"} if anthropic else {}
        if key:
            own |= (
                {"x-api-key": self.secrets[0]}
                if anthropic
                else {"authorization": f"Bearer {self.secrets[0]}"}
            )
        self._client = httpx2.AsyncClient(
            headers=own,
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
            follow_redirects=not (anthropic or headers),  # only `authorization` is kept from another host
        )
        self._client.headers.update(_revealed(headers))

    async def fetch(self, path: str, body: object = None, *, seconds: float = 5) -> Any:  # noqa: ANN401  (it is any JSON)
        async with asyncio.timeout(seconds):
            response = await self._client.request(
                "POST" if body else "GET", self._at(path), json=body, params=self._paging
            )
        if not response.is_success:
            raise RefusedError(response.status_code, response.text)
        return from_json(response.text)

    async def events(
        self, path: str, body: object, headers: Mapping[str, SecretStr], seconds: float | None
    ) -> AsyncGenerator[str, None]:
        """Yield the data of each event, or a whole answer and `DONE`. After `seconds`, time out."""
        deadline = seconds and asyncio.get_running_loop().time() + seconds
        async with aclosing(self._events(path, body, headers)) as events:
            data: str | None = ""
            while data != DONE:
                async with asyncio.timeout_at(deadline):  # around `yield`, it would hit the caller
                    data = await anext(events, None)
                if data is None:
                    return
                yield data
            with suppress(TimeoutError, httpx2.HTTPError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    await anext(events, None)

    async def close(self) -> None:
        await self._client.aclose()

    async def _events(
        self, path: str, body: object, headers: Mapping[str, SecretStr]
    ) -> AsyncGenerator[str, None]:
        follows = self._client.follow_redirects and not headers  # a character may have its own
        async with self._client.stream(
            "POST", self._at(path), json=body, headers=_revealed(headers), follow_redirects=follows
        ) as response:
            if response.is_success and "event-stream" in response.headers.get("content-type", ""):
                async for event in httpx2.EventSource(response):
                    if event.data.strip():
                        yield event.data.strip()
                return
            await response.aread()
            if not response.is_success:
                raise RefusedError(
                    response.status_code, response.text, response.headers.get("retry-after", "")
                )
            yield response.text
            yield DONE

    def _at(self, path: str) -> httpx2.URL:
        base = self.url.path.removesuffix("/chat/completions")
        return self.url.copy_with(path=posixpath.normpath(posixpath.join(base, path)))


def secrets_in(headers: Mapping[str, SecretStr]) -> list[str]:
    """What an error must not repeat: each value, without a scheme such as "Bearer"."""
    return [value.rpartition(" ")[2] for value in _revealed(headers).values()]


def _revealed(headers: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value().strip() for name, value in headers.items()}
