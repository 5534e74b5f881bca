"""What Prometheus is told: this process's own counts, and the state of the whole installation from SQL."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlalchemy import Connection, func, select

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.retries import FAILURE_COUNTS
from dreamkin_memory.log.places import LOCAL
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.operations import calls, holders, outbox, sleepers, unanswered
from dreamkin_memory.work.outbox import OutboxState
from dreamkin_memory.work.spending import CallOutcome

# These are shown from zero, so that a rise is seen.
_KINDS = ("hearing", "reply", "send", "dream", "command", "database", "redis")

HEARD = Counter("dreamkin_messages_heard", "Messages logged by this gateway.", registry=None)
REPLIES = Counter("dreamkin_replies_sent", "Replies sent by this gateway.", registry=None)
SCENES = Counter("dreamkin_scenes_dreamt", "Scenes dreamt by this worker.", registry=None)
LATENCY = Histogram(
    "dreamkin_reply_latency_seconds",
    "From hearing a message until its reply was sent, the wait for a burst included.",
    buckets=(0.5, 1, 2, 3, 4, 5, 7.5, 10, 15, 30, 60, 120, 600),
    registry=None,
)


def registry_of(installation: Installation, *, with_spending: bool) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for collector in (HEARD, REPLIES, SCENES, LATENCY, _Standing(installation, with_spending)):
        registry.register(collector)
    return registry


class _Standing:
    def __init__(self, installation: Installation, with_spending: bool) -> None:
        self._installation, self._with_spending = installation, with_spending

    def collect(self) -> Iterator[Metric]:
        failures = CounterMetricFamily("dreamkin_failures", "Failures in this process.", labels=["kind"])
        for kind, number in (dict.fromkeys(_KINDS, 0) | FAILURE_COUNTS).items():
            failures.add_metric([kind], number)
        yield failures
        try:
            with self._installation.store.reading() as db:
                found = [*self._waiting(db), *(self._spending(db) if self._with_spending else ())]
        except StoreError:
            found = []
        yield GaugeMetricFamily("dreamkin_database_up", "Whether the database could be read.", bool(found))
        yield from found

    def _waiting(self, db: Connection) -> Iterator[Metric]:
        now = self._installation.clock()

        def age(since: datetime | None) -> float:
            return max((now - since).total_seconds(), 0) if since else 0

        live = places.c.platform != LOCAL
        owed = select(func.count(), func.min(unanswered.c.heard_at)).join_from(unanswered, places).where(live)
        answers, heard_at = db.execute(owed).one()
        unsent = (
            select(func.count()).select_from(outbox.join(places)).where(outbox.c.state == OutboxState.WAITING)
        )
        circles, called_at = db.execute(select(func.count(), func.min(sleepers.c.since))).one()
        for name, meaning, value in (
            ("backlog_answers", "Answers owed.", answers),
            ("backlog_age_seconds", "How long the oldest has waited.", age(heard_at)),
            ("backlog_sends", "Messages waiting to be sent.", db.scalar(unsent.where(live))),
            ("backlog_dreams", "Circles that are due a dream.", circles),
            ("dream_lag_seconds", "How long the oldest has been due.", age(called_at)),
            ("processes", "Processes that can hold leases.", db.scalar(select(func.count(holders.c.id)))),
        ):
            yield GaugeMetricFamily(f"dreamkin_{name}", meaning, value)

    def _spending(self, db: Connection) -> Iterator[Metric]:
        tokens = CounterMetricFamily(
            "dreamkin_tokens", "Tokens since midnight.", labels=["purpose", "direction"]
        )
        ended = CounterMetricFamily("dreamkin_model_calls", "Since midnight.", labels=["purpose", "outcome"])
        sums = select(
            calls.c.purpose,
            calls.c.outcome,
            func.count(),
            func.sum(calls.c.tokens_read),
            func.sum(calls.c.tokens_written),
        )
        today = sums.where(self._installation.meter.today(), calls.c.outcome != CallOutcome.UNDER_WAY)
        for purpose, outcome, number, read, written in db.execute(
            today.group_by(*calls.c["purpose", "outcome"])
        ):
            ended.add_metric([purpose, outcome], number)
            if outcome == CallOutcome.ANSWERED:
                tokens.add_metric([purpose, "read"], read)
                tokens.add_metric([purpose, "written"], written)
        yield from (tokens, ended)
