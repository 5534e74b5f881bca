"""Tests the storage, servers, embedder and platforms of an installation, for `setup` and `doctor`."""

import asyncio
import os
import shutil
import stat
from datetime import datetime
from urllib.parse import urlsplit

import httpx2
from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from dreamkin_bot.commands.admin.health import missing_worker
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.findings import Finding, fault, fine, warning
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.server_sections import WorkSettings
from dreamkin_bot.config.settings import (
    DiscordSettings,
    EmbedderSettings,
    Settings,
    TelegramSettings,
)
from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_bot.llm.models import learnt_of_models
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory import (
    Connection,
    DreamkinError,
    ModelError,
    Postgres,
    QdrantSettings,
    name_key,
    read_backlog,
    verify_database,
)

_LOW_SPACE = 200_000_000

_ENCRYPT = "It does not encrypt, so keep it on an encrypted volume."


async def check_storage(home: Home) -> list[Finding]:
    try:
        installation = Installation.open(home)
    except DreamkinError as error:
        return [fault(error)]
    findings = []
    try:
        verify_database(installation.store)
        if isinstance(backend := installation.store.backend, Postgres):
            findings += check_postgres(backend, home)
        else:
            findings.append(fine(f"The encrypted database {home.database} opens, and is whole."))
        roster, default = installation.roster, name_key(installation.settings.character)
        findings += [fault(each.text) for each in roster.faults if name_key(each.name) != default]
        await installation.store.write(installation.roster.require, installation.settings.character)
        unknown = installation.settings.characters.keys() - {name_key(each) for each in roster.names}
        findings += [
            warning(f"[characters.{name}] is set, but no character file has that name.")
            for name in sorted(unknown)
        ]
        learnt = await installation.store.read(learnt_of_models, installation.settings, installation.now())
        findings += [warning(f"In the last hour: {each}") for each in learnt]
        findings += await installation.store.read(_check_workers, installation.now())
    except DreamkinError as error:
        findings.append(fault(error))
    finally:
        await installation.close()
    if shutil.disk_usage(home.data).free < _LOW_SPACE:
        findings.append(warning(f"The disk under {home.data} is nearly full. Free some space."))
    for path in (home.key_file, home.config_file, home.config / ".env"):
        if os.name == "posix" and path.exists() and path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
            findings.append(warning(f"Other users may read {path}. Run chmod 600 on it."))
    return findings


def _check_workers(db: Connection, now: datetime) -> list[Finding]:
    """A bot that is wholly stopped is no fault, even if messages wait for it."""
    grade = fault if read_backlog(db).roles[ProcessRole.GATEWAY] else warning
    return [grade(text) for text in missing_worker(db, now)]


def check_postgres(server: Postgres, home: Home) -> list[Finding]:
    findings = [fine(f"PostgreSQL at {server.name} answers. {_ENCRYPT}")]
    findings += [
        warning(f"PostgreSQL has {setting} off, so a crash can lose messages. Turn it on.")
        for setting in server.durability_off()
    ]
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
    return [fine(f"Redis at {name} answers. It need store nothing, so its saving can be off.")]


async def check_qdrant(settings: QdrantSettings) -> list[Finding]:
    if settings.url is None:
        return []
    headers = {"api-key": settings.api_key.get_secret_value()} if settings.api_key else {}
    try:
        async with httpx2.AsyncClient(base_url=str(settings.url), headers=headers, timeout=10) as client:
            status = (await client.get("collections")).status_code
    except httpx2.HTTPError:
        return [fault(f"Qdrant at {settings.address} cannot be reached. Start it, or correct qdrant.url.")]
    if status != 200:
        key = "qdrant.api_key" if status in (401, 403) else "qdrant.url"
        return [fault(f"Qdrant at {settings.address} answered {status}. Check {key}.")]
    return [fine(f"Qdrant at {settings.address} answers. {_ENCRYPT}")]


async def check_embedder(settings: EmbedderSettings) -> list[Finding]:
    try:
        await asyncio.to_thread(embedder_for(settings).embed, ["hello"])
    except ModelError as error:
        return [fault(error)]
    return [fine(f"The embedder {settings.name} works.")]


async def check_discord(settings: DiscordSettings) -> list[Finding]:
    if settings.token is None:
        return []
    from dreamkin_bot.platforms.discord.login import check_discord_token

    return await check_discord_token(settings.token.get_secret_value())


async def check_telegram(settings: TelegramSettings) -> list[Finding]:
    if settings.token is None:
        return []
    from dreamkin_bot.platforms.telegram.token_check import check_telegram_token

    return await check_telegram_token(settings.token.get_secret_value(), str(settings.base_url))


def check_operators(settings: Settings) -> list[Finding]:
    tokens = {"discord": settings.discord.token, "telegram": settings.telegram.token}
    if not any(tokens.values()):
        return [
            warning("No platform has a token, so only `dreamkin chat` works. Add one with `dreamkin setup`.")
        ]
    return [
        warning(
            f"No operator is named on {platform.capitalize()}. Write to the bot to learn your id, "
            f'and add "{platform}:ID" to access.operators.'
        )
        for platform, token in tokens.items()
        if token and not any(operator.startswith(f"{platform}:") for operator in settings.access.operators)
    ]
