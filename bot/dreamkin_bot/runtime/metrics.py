"""What Prometheus is told: this process's own counts, and the state of the whole installation from SQL."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.llm.meter import Meter
from dreamkin_memory import (
    FAILURE_COUNTS,
    CallOutcome,
    Connection,
    Store,
    StoreError,
    ended_calls,
    read_backlog,
)

# These are shown from zero, so that a rise is seen.
_KINDS = ("hearing", "reply", "send", "dream", "command", "database", "redis")

HEARD = Counter("dreamkin_messages_heard", "Messages logged by this gateway.", registry=None)
REPLIES = Counter("dreamkin_replies_sent", "Replies sent by this gateway.", registry=None)
WRITTEN = Counter("dreamkin_replies_written", "Replies written by this worker.", registry=None)
SCENES = Counter("dreamkin_scenes_dreamt", "Scenes dreamt by this worker.", registry=None)
LATENCY = Histogram(
    "dreamkin_reply_latency_seconds",
    "From hearing a message until its reply was sent, the wait for a burst included.",
    buckets=(0.5, 1, 2, 3, 4, 5, 7.5, 10, 15, 30, 60, 120, 600),
    registry=None,
)


def registry_of(store: Store, meter: Meter, *, with_spending: bool) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for collector in (HEARD, REPLIES, WRITTEN, SCENES, LATENCY, _StateCollector(store, meter, with_spending)):
        registry.register(collector)
    return registry


class _StateCollector:
    def __init__(self, store: Store, meter: Meter, with_spending: bool) -> None:
        self._store, self._meter, self._with_spending = store, meter, with_spending

    def collect(self) -> Iterator[Metric]:
        failures = CounterMetricFamily("dreamkin_failures", "Failures in this process.", labels=["kind"])
        for kind, number in (dict.fromkeys(_KINDS, 0) | FAILURE_COUNTS).items():
            failures.add_metric([kind], number)
        yield failures
        try:
            with self._store.reading() as db:
                found = [*self._waiting(db), *(self._spending(db) if self._with_spending else ())]
        except StoreError:
            found = []
        yield GaugeMetricFamily("dreamkin_database_up", "Whether the database could be read.", bool(found))
        yield from found

    def _waiting(self, db: Connection) -> Iterator[Metric]:
        now = self._meter.clock()

        def age(since: datetime | None) -> float:
            return max((now - since).total_seconds(), 0) if since else 0

        backlog = read_backlog(db)
        for name, meaning, value in (
            ("backlog_answers", "Answers owed.", backlog.answers),
            ("backlog_age_seconds", "How long the oldest has waited.", age(backlog.oldest_heard_at)),
            ("backlog_sends", "Messages waiting to be sent.", backlog.sends),
            ("backlog_dreams", "Circles that are due a dream.", backlog.dreams),
            ("dream_lag_seconds", "How long the oldest has been due.", age(backlog.oldest_dream_at)),
            ("processes", "Processes that can hold leases.", backlog.processes),
        ):
            yield GaugeMetricFamily(f"dreamkin_{name}", meaning, value)
        roles = GaugeMetricFamily("dreamkin_roles", "How many of each are running.", labels=["role"])
        for role in ProcessRole:
            roles.add_metric([role], backlog.roles[role])
        yield roles

    def _spending(self, db: Connection) -> Iterator[Metric]:
        tokens = CounterMetricFamily(
            "dreamkin_tokens", "Tokens since midnight.", labels=["purpose", "direction"]
        )
        ended = CounterMetricFamily("dreamkin_model_calls", "Since midnight.", labels=["purpose", "outcome"])
        for purpose, outcome, number, read, written in ended_calls(db, self._meter.midnight()):
            ended.add_metric([purpose, outcome], number)
            if outcome == CallOutcome.ANSWERED:
                tokens.add_metric([purpose, "read"], read)
                tokens.add_metric([purpose, "written"], written)
        yield from (tokens, ended)
