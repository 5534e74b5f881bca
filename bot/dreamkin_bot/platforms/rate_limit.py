"""The one rate limiter: a sliding window for each key, shared through Redis where that is asked for."""

import logging
import threading
import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from cachetools import TLRUCache
from pydantic import SecretStr

_KEYS = 50_000  # that a process remembers, the longest unused going first
_TIMEOUT_SECONDS = 0.25  # a limit is asked inside a transaction, which others are waiting for
_REST_SECONDS = 5

_ADMIT = """
local occasion, at, most, span = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', at - span)
if redis.call('ZSCORE', KEYS[1], occasion) then return 1 end
if redis.call('ZCOUNT', KEYS[1], '-inf', at + span) >= most then return 0 end
redis.call('ZADD', KEYS[1], at, occasion)
redis.call('EXPIRE', KEYS[1], math.ceil(span))
return 1
"""

logger = logging.getLogger(__name__)


class Limit(NamedTuple):
    most: int
    seconds: float


class _Window(NamedTuple):
    seconds: float
    times: dict[object, float]  # by occasion


class RateLimiter:
    """Counts events by key. A key is held in memory only until its window has passed."""

    def __init__(self, redis_url: SecretStr | None = None) -> None:
        self._windows: TLRUCache[str, _Window] = TLRUCache(_KEYS, lambda _, window, now: now + window.seconds)
        self._lock = threading.Lock()
        self._shared = _Shared(redis_url.get_secret_value()) if redis_url else None

    def claim(self, limits: Mapping[str, Limit], at: float, occasion: object = None) -> float:
        """Count an event under every key and return 0, or else count nothing and return the seconds to wait.

        An occasion that was counted passes again, since its transaction may have failed.
        """
        occasion = object() if occasion is None else occasion
        with self._lock:
            windows = {key: self._recent(key, at - limit.seconds) for key, limit in limits.items()}
            waits = [
                _wait(windows[key], limit, at)
                for key, limit in limits.items()
                if occasion not in windows[key]
            ]
            if not any(waits):
                for key, limit in limits.items():
                    self._windows[key] = _Window(limit.seconds, {occasion: at} | windows[key])
            return max(waits, default=0)

    def admit(self, key: str, occasion: str, at: datetime, most: int, span: timedelta) -> bool:
        """Claim under one key, in all the processes that share a Redis. This blocks."""
        limit = Limit(most, span.total_seconds())
        own = not self.claim({key: limit}, at.timestamp(), occasion)  # so that it has the count if Redis goes
        shared = self._shared.admit(key, occasion, at.timestamp(), *limit) if self._shared and own else None
        return own if shared is None else shared

    def _recent(self, key: str, since: float) -> dict[object, float]:
        window = self._windows.get(key)
        return {each: then for each, then in window.times.items() if then > since} if window else {}


def _wait(times: Mapping[object, float], limit: Limit, at: float) -> float:
    counted = sorted(then for then in times.values() if then <= at + limit.seconds)
    return max(counted[-limit.most] + limit.seconds - at, 1e-6) if len(counted) >= limit.most else 0


class _Shared:
    def __init__(self, url: str) -> None:
        from redis import Redis, RedisError
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        self._script = Redis.from_url(url, retry=Retry(NoBackoff(), 0), **timeouts).register_script(_ADMIT)
        self._fault = RedisError
        self._rest_until = 0.0

    def admit(self, key: str, occasion: str, at: float, most: int, span: float) -> bool | None:
        """Count an event in Redis, and return whether it is within the limit. None if Redis cannot say."""
        if time.monotonic() < self._rest_until:
            return None
        try:
            return bool(self._script([f"dreamkin:limit:{key}"], [occasion, at, most, span]))
        except self._fault:
            logger.warning("Redis cannot be used, so for now rate limits count only what this process sees.")
            self._rest_until = time.monotonic() + _REST_SECONDS
            return None
