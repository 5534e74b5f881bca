"""Rate limits: shared through Redis where there is one, and otherwise this process's own."""

import logging
import threading
import time
from collections import OrderedDict
from datetime import datetime, timedelta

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


class Limits:
    def __init__(self, url: SecretStr | None) -> None:
        self._own = OrderedDict[str, dict[str, float]]()
        self._lock = threading.Lock()
        self._shared = _Shared(url.get_secret_value()) if url else None

    def admit(self, key: str, occasion: str, at: datetime, most: int, span: timedelta) -> bool:
        """Whether there have been fewer than `most` within `span`. If so, this one is counted.

        An occasion that was admitted is admitted again, since its transaction may have failed. This blocks.
        """
        question = (key, occasion, at.timestamp(), most, span.total_seconds())
        own = self._admit_here(*question)  # always, so that it knows the count when Redis goes
        shared = self._shared.admit(*question) if self._shared and own else None
        return own if shared is None else shared

    def _admit_here(self, key: str, occasion: str, at: float, most: int, span: float) -> bool:
        with self._lock:
            times = {each: then for each, then in self._own.pop(key, {}).items() if then > at - span}
            self._own[key] = times
            if len(self._own) > _KEYS:
                self._own.popitem(last=False)
            if sum(then <= at + span for then in times.values()) < most:
                times.setdefault(occasion, at)
            return occasion in times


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
        """None if Redis cannot say."""
        if time.monotonic() < self._rest_until:
            return None
        try:
            return bool(self._script([f"dreamkin:limit:{key}"], [occasion, at, most, span]))
        except self._fault:
            logger.warning("Redis cannot be used, so for now rate limits count only what this process sees.")
            self._rest_until = time.monotonic() + _REST_SECONDS
            return None
