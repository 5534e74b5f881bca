"""Checks the servers that an installation may be spread over. None of them encrypts what it stores."""

from urllib.parse import urlsplit

import httpx2
from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from dreamkin_bot.checkup import Finding, fault, fine, warning
from dreamkin_bot.config.home import Home
from dreamkin_bot.work.settings import WorkSettings
from dreamkin_memory.index.settings import QdrantSettings
from dreamkin_memory.store import Store

_ENCRYPT = "It does not encrypt, so keep it on an encrypted volume."


def check_postgres(store: Store, name: str, home: Home) -> list[Finding]:
    findings = [fine(f"PostgreSQL at {name} answers. {_ENCRYPT}")]
    with store.reading() as db:
        for setting in ("fsync", "synchronous_commit"):
            if db.exec_driver_sql(f"SHOW {setting}").scalar_one() == "off":
                findings.append(
                    warning(f"PostgreSQL has {setting} off, so a crash can lose messages. Turn it on.")
                )
    if home.database.exists():
        findings.append(
            warning(f"{home.database} is no longer used. Erasure does not reach it, so delete it.")
        )
    return findings


async def check_redis(settings: WorkSettings) -> list[Finding]:
    if settings.redis_url is None:
        return []
    url = settings.redis_url.get_secret_value()
    name = urlsplit(url).netloc.rpartition("@")[2] or urlsplit(url).path  # never the password
    try:
        async with Redis.from_url(
            url, socket_timeout=5, socket_connect_timeout=5, retry=Retry(NoBackoff(), 0)
        ) as client:
            await client.ping()
    except (RedisError, OSError) as error:
        return [fault(f"Redis at {name} cannot be used ({error}). Start it, or correct work.redis_url.")]
    return [fine(f"Redis at {name} answers. {_ENCRYPT}")]


async def check_qdrant(settings: QdrantSettings) -> list[Finding]:
    if settings.url is None:
        return []
    headers = {"api-key": settings.api_key.get_secret_value()} if settings.api_key else {}
    try:
        async with httpx2.AsyncClient(base_url=str(settings.url), headers=headers, timeout=10) as client:
            status = (await client.get("collections")).status_code
    except httpx2.HTTPError:
        return [fault(f"Qdrant at {settings.url} cannot be reached. Start it, or correct qdrant.url.")]
    if status != 200:
        key = "qdrant.api_key" if status in (401, 403) else "qdrant.url"
        return [fault(f"Qdrant at {settings.url} answered {status}. Check {key}.")]
    return [fine(f"Qdrant at {settings.url} answers. {_ENCRYPT}")]
