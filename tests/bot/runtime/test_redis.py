import asyncio
import threading
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr
from redis import Redis

from dreamkin_bot.platforms.rate_limit import RateLimiter
from dreamkin_bot.runtime.jobs.hints import LocalHints
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_bot.runtime.jobs.redis_hints import StreamHints
from dreamkin_bot.safety.guard import SLOW_DOWN
from tests.support.waiting import until

NOON, MINUTE = datetime(2026, 3, 1, 12, tzinfo=UTC), timedelta(minutes=1)


@pytest.mark.both_databases
async def test_hints_cross_by_redis_the_sweep_stands_in_for_it_and_it_is_taken_up_again(process, redis):
    gateway, worker = process("gateway"), process("worker")
    sweeps = [gateway.dispatcher.sweep, worker.dispatcher.sweep]
    gateway.dispatcher.sweep = worker.dispatcher.sweep = lambda: asyncio.sleep(0)

    async def answered_by_hints(name):
        await until(lambda: not (gateway.dispatcher.hints.trouble or worker.dispatcher.hints.trouble))
        await gateway.say(name, "hello")
        await until(lambda: (name, "Mm-hm.") in gateway.sent, seconds=10)

    async with gateway.running(), worker.running():
        await until(lambda: gateway.listening)
        await answered_by_hints("Sam")

        redis.kill()
        await gateway.say("Ana", "hello")
        await gateway.dispatcher.settle()
        await sweeps[1]()
        await worker.dispatcher.settle()
        await sweeps[0]()
        await until(lambda: ("Ana", "Mm-hm.") in gateway.sent)
        assert "Redis cannot be used" in await until(lambda: worker.dispatcher.hints.trouble)

        redis.start()
        await answered_by_hints("Ida")


async def test_one_process_with_redis_gone_answers_without_waiting_for_its_sweep(process, redis):
    redis.kill()
    wire = process()
    wire.dispatcher.sweep = lambda: asyncio.sleep(0)
    async with wire.running():
        await until(lambda: wire.listening)
        await wire.say("Sam", "hello")
        await until(lambda: wire.sent, seconds=10)


async def test_a_persons_rate_limit_is_shared_between_gateways(process, redis, configure):
    configure(safety__messages_a_minute=2)
    first, second = process("gateway"), process("gateway")
    for number, gateway in enumerate((first, first, second)):
        await gateway.say("Sam", "hello", str(number))
        await gateway.dispatcher.settle()

    assert (first.sent, second.sent) == ([], [("Sam", SLOW_DOWN)])


def test_with_redis_gone_a_limit_is_the_processes_own_and_keeps_its_count(redis):
    limits = RateLimiter(SecretStr(redis.url))
    assert limits.admit("sam", "1", NOON, 2, MINUTE)
    redis.kill()
    limits.exchange({"sam": MINUTE})

    assert [limits.admit("sam", each, NOON, 2, MINUTE) for each in "231"] == [True, False, True]
    assert limits.admit("sam", "4", NOON + MINUTE, 2, MINUTE)


@pytest.mark.parametrize(
    "url", ["localhost:6379", "redis://:hunter/22@localhost", "redis://:hunter22@host:x"]
)
def test_a_mistyped_address_is_one_line_without_its_password(dreamkin, configure, url):
    configure(work__redis_url=url)

    error = dreamkin("run --role worker", fails=True).error

    assert "redis://:password@host:6379/0" in error
    assert "hunter" not in error


async def test_redis_is_never_asked_inside_a_transaction(process, redis, monkeypatch):
    wire, threads = process(), []
    shared = wire.installation.limiter._shared
    exchange = shared.exchange
    monkeypatch.setattr(
        shared, "exchange", lambda *a: threads.append(threading.current_thread().name) or exchange(*a)
    )

    await wire.say("Sam", "hello")

    assert threads
    assert not any(name.startswith("store") for name in threads)


async def test_a_task_is_acknowledged_when_done_and_passes_on_if_its_process_stops(redis):
    started, done, free = [], [], asyncio.Event()

    @asynccontextmanager
    async def serving(name):
        async def job(subject):
            started.append((name, subject))
            await free.wait()
            done.append((name, subject))

        hints, queue = StreamHints(redis.url, LocalHints(), 0), KeyedQueue("test", job, 4)
        hints.serve("test", queue)
        running = asyncio.create_task(hints.run())
        await until(lambda: client.exists("dreamkin:test"))
        yield hints
        await queue.stop()
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)

    def unacknowledged():
        return client.xpending("dreamkin:test", "taskiq")["pending"]

    with Redis.from_url(redis.url) as client:
        async with serving("first") as hints:
            hints.send("test", 1)
            await until(lambda: started)
        assert (done, unacknowledged()) == ([], 1)

        async with serving("second") as hints:
            free.set()
            hints.send("test", 2)
            await until(lambda: {("second", 1), ("second", 2)} == set(done) and not unacknowledged())
