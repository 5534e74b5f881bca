import asyncio
import json
import logging
import os
import signal
import socket

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.logs import service_handler
from dreamkin_bot.runtime.monitoring import monitored
from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.failures import report_failure
from evals.fault_rig import Bot
from evals.servers import free_port, wait_for
from tests.support.bot_api import TOKEN, BotApi


@pytest.fixture
def run(model, home):
    """Start `dreamkin run` as a process of its own, with the test's settings."""
    started = []

    def start(*arguments, **more):
        settings = {n[9:].lower(): value for n, value in os.environ.items() if n.startswith("DREAMKIN_")}
        started.append(Bot(home.config, settings | more, "run", *arguments))
        started[-1].start()
        return started[-1]

    yield start
    for bot in started:
        bot.kill()


def measures(bot):
    families = text_string_to_metric_families(bot.get("/metrics"))
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_real_processes_share_the_work_report_on_it_and_succeed_a_killed_one_at_once(run, configure, store):
    configure(access__everyone=True, monitoring__log_format="json", work__lease_seconds=3600)
    with BotApi() as api:
        front = ("--role", "gateway", "--role", "scheduler")
        gateway = run(*front, telegram__token=TOKEN, telegram__base_url=api.url)
        worker = run("--role", "worker")
        assert wait_for(lambda: gateway.said("is the gateway"), 90)
        gateway.kill()
        api.say(7, "Sam", "My dog is called Biscuit")
        gateway.start()
        assert wait_for(lambda: api.texts_to(7), 90)

        assert wait_for(lambda: measures(gateway)["dreamkin_reply_latency_seconds_count",] == 1, 10)
        assert measures(gateway)["dreamkin_tokens_total", "read", "reply"] > 0
        assert [measures(bot)["dreamkin_replies_written_total",] for bot in (gateway, worker)] == [0, 1]
        assert measures(worker)["dreamkin_backlog_answers",] == 0
        assert measures(worker)["dreamkin_dream_lag_seconds",] == 0
        assert json.loads(gateway.get("/health"))["leading"] == ["gateway:telegram", "scheduler"]
        for bot in (gateway, worker):
            bot.signal(signal.SIGTERM)
        assert (gateway.wait(30), worker.wait(30)) == (0, 0)

    log = [json.loads(line) for line in (*gateway.lines, *worker.lines)]
    assert log[-1] | {"time": 0, "pid": 0} == {
        "time": 0,
        "level": "info",
        "logger": "dreamkin_bot.cli.run",
        "roles": ["worker"],
        "pid": 0,
        "message": "Stopped.",
    }
    assert "Biscuit" not in str(log)
    assert TOKEN not in str(log)


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_log_holds_no_secret_and_no_unforeseen_errors_words_and_does_not_repeat(
    home, configure, capsys, form
):
    configure(
        telegram__token=TOKEN,
        work__redis_url="redis://:hunter%2F22@localhost",
        monitoring__log_format=form,
        models__large__name="large",
        models__large__base_url="http://127.0.0.1:9/v1",
        models__large__api_key="key-of-large",
        model__headers__authorization="in-a-header",
    )
    logger, handler = (
        logging.getLogger(),
        service_handler(load_settings(home), [ProcessRole.WORKER]),
    )
    said = "I have " + "lupus"
    logger.addHandler(handler)
    try:
        logging.getLogger("dreamkin_bot").warning("A library gave away %s and hunter/22.", TOKEN)
        logging.getLogger("dreamkin_bot").warning("It gave away key-of-large and in-a-header too.")
        for _ in range(3):
            try:
                int(said)
            except ValueError as error:
                report_failure("reply", "Cannot answer.", error)
    finally:
        logger.removeHandler(handler)

    log = capsys.readouterr().err
    assert not any(secret in log for secret in (TOKEN, "hunter", "lupus", "key-of-large", "in-a-header"))
    assert log.count("Cannot answer. It met a ValueError") == log.count("test_running.py:") == 1


def test_a_port_that_is_taken_and_an_unknown_role_are_each_one_line(dreamkin, configure):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        configure(monitoring__port=taken.getsockname()[1])
        assert "monitoring.port of its own" in dreamkin("run --role scheduler", fails=True).error
    assert "'gateway', 'worker', 'scheduler'" in dreamkin("run --role boss", fails=True).error
    assert "No platform has a token" in dreamkin("run --role gateway", fails=True).error


async def test_health_fails_with_the_database_and_metrics_go_on_without_it(process, configure, monkeypatch):
    configure(monitoring__port=(port := free_port()))
    wire = process("worker")

    def away():
        raise StoreError("The database is away.")

    with monitored(wire.installation, wire.dispatcher, asyncio.Event()):
        async with httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
            assert (await client.get("/health")).status_code == 200
            monkeypatch.setattr(wire.installation.store, "reading", away)
            health, metrics = await client.get("/health"), await client.get("/metrics")

    assert (health.status_code, health.json()["faults"]) == (503, ["The database is away."])
    assert "dreamkin_database_up 0.0" in metrics.text
