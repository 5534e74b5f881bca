"""The one rate limiter: a sliding window for each key, shared through Redis where that is asked for."""

import logging
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from cachetools import TLRUCache
from pydantic import SecretStr

_KEYS = 50_000  # that a process remembers, the longest unused going first
_TIMEOUT_SECONDS = 0.25  # a message is waiting to be logged
_REST_SECONDS = 5
_PREFIX = "dreamkin:limit:"

logger = logging.getLogger(__name__)


class Limit(NamedTuple):
    most: int
    seconds: float


class _Window(NamedTuple):
    seconds: float
    times: dict[object, float]  # by occasion


class _Event(NamedTuple):
    key: str
    occasion: str
    at: float
    seconds: float


class RateLimiter:
    """Counts events by key. A key is held in memory only until its window has passed."""

    def __init__(self, redis_url: SecretStr | None = None) -> None:
        self._windows: TLRUCache[str, _Window] = TLRUCache(_KEYS, lambda _, window, now: now + window.seconds)
        self._lock = threading.Lock()
        self._untold: deque[_Event] = deque(maxlen=_KEYS)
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
        """Claim under one key. Other processes learn of it at their first `exchange` after this one's."""
        limit = Limit(most, span.total_seconds())
        admitted = not self.claim({key: limit}, at.timestamp(), occasion)
        if admitted and self._shared:
            self._untold.append(_Event(key, occasion, at.timestamp(), limit.seconds))
        return admitted

    @property
    def is_shared(self) -> bool:
        return self._shared is not None

    def exchange(self, spans: Mapping[str, timedelta]) -> None:
        """Tell Redis what was admitted here, and learn what was elsewhere under some keys. This blocks."""
        with self._lock:
            untold = [self._untold.popleft() for _ in range(len(self._untold))]
        if self._shared and (untold or spans):
            for key, times in self._shared.exchange(untold, list(spans)).items():
                with self._lock:
                    self._windows[key] = _Window(spans[key].total_seconds(), times | self._recent(key, 0))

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
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), decode_responses=True, **timeouts)
        self._fault = RedisError
        self._rest_until = 0.0

    def exchange(self, untold: Sequence[_Event], keys: Sequence[str]) -> dict[str, dict[object, float]]:
        """Record events, and return the times of those under some keys. Nothing, if Redis cannot say."""
        if time.monotonic() < self._rest_until:
            return {}
        commands = self._redis.pipeline()
        for key in keys:
            commands.zrange(_PREFIX + key, 0, -1, withscores=True)
        for key, occasion, at, seconds in untold:
            commands.zremrangebyscore(_PREFIX + key, "-inf", at - seconds)
            commands.zadd(_PREFIX + key, {occasion: at}, nx=True)
            commands.expire(_PREFIX + key, round(seconds))
        try:
            return {key: dict(times) for key, times in zip(keys, commands.execute(), strict=False) if times}
        except self._fault:
            logger.warning("Redis cannot be used, so for now rate limits count only what this process sees.")
            self._rest_until = time.monotonic() + _REST_SECONDS
            return {}
