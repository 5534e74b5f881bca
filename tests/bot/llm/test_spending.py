"""Retries, the fallback model and the caps."""

import asyncio
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import CapReachedError, ModelError
from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.store.rows import add_row, change_rows
from dreamkin_memory.store.tables.operations import calls
from dreamkin_memory.work.spending import CallOutcome, Spent, TokenTally, spent_since
from tests.support.model_server import completion
from tests.support.world import World


def request(**payer):
    return Request("reply", (Turn("user", "x" * 200),), 50, 0.5, **payer)


def costing(read, written):
    status, body = completion("Hello.")
    return lambda asked: (status, body | {"usage": {"prompt_tokens": read, "completion_tokens": written}})


@pytest.fixture
async def opened(model, configure, monkeypatch):
    monkeypatch.setattr("dreamkin_bot.llm.model_client._PAUSES", (0.001, 0.001))
    installations = []

    def open_with(**settings):
        configure(model__retry_seconds=30, **settings)
        installations.append(Installation.open())
        return installations[-1]

    yield open_with
    await installations[0].close()


@pytest.mark.parametrize("fault", [(500, {}), (429, {}), (200, b"<html>"), completion(None)])
async def test_a_passing_fault_is_tried_again(opened, model, fault):
    model.reply = lambda asked: fault if len(model.asked) < 3 else "At last."

    assert (await opened().models.chat.complete(request())).text == "At last."


@pytest.mark.parametrize("fault", [(401, {}), (429, {"error": {"code": "insufficient_quota"}})])
async def test_a_bad_key_or_spent_quota_is_not(opened, model, fault):
    model.reply = lambda asked: fault

    with pytest.raises(ModelError):
        await opened().models.chat.complete(request())
    assert len(model.asked) == 1


async def test_the_fallback_answers_when_the_model_keeps_failing(opened, model):
    model.reply = lambda asked: "Spare here." if asked.body["model"] == "spare" else (503, {})

    answer = await opened(fallback_model__name="spare").models.chat.complete(request())

    assert (answer.text, answer.model) == ("Spare here.", "spare")
    assert [asked.body["model"] for asked in model.asked] == ["test-model"] * 3 + ["spare"]


async def test_every_call_is_recorded_with_its_purpose_tokens_and_price(opened, model):
    installation = opened(model__input_price=2, model__output_price=10)
    model.reply = costing(1000, 100)

    await installation.models.chat.complete(request())

    assert await installation.store.read(spent_since, installation.models.meter.midnight()) == [
        Spent("reply", 1, 1100, pytest.approx(0.003))
    ]


@pytest.mark.both_databases
async def test_calls_at_the_same_moment_cannot_pass_a_cap_together(opened, model):
    installation = opened(spending__daily_tokens=350)
    model.reply = costing(50, 50)

    outcomes = await asyncio.gather(
        *(installation.models.chat.complete(request()) for _ in range(20)), return_exceptions=True
    )

    assert sum(isinstance(outcome, CapReachedError) for outcome in outcomes) == 17
    assert len(model.asked) == 3


async def test_each_person_and_server_has_a_cap_of_its_own_until_midnight(opened, model):
    installation = opened(spending__daily_tokens_per_person=150, spending__daily_tokens_per_server=150)
    model.reply = costing(50, 50)
    with installation.store.writing() as db:
        world = World(db)
        server = world.group()
        places = [world.dm("Sam"), world.dm("Ana"), server, world.group(CircleKind.RESTRICTED, parent=server)]

    async def allowed(place):
        (outcome,) = await asyncio.gather(
            installation.models.chat.complete(request(circle=place.circle.id)), return_exceptions=True
        )
        return not isinstance(outcome, CapReachedError)

    assert [await allowed(place) for place in (places[0], *places)] == [True, False, True, True, False]
    tomorrow = installation.clock() + timedelta(days=1)
    installation.clock = lambda: tomorrow
    assert await allowed(places[0])


@pytest.mark.both_databases
async def test_a_cap_counts_what_another_process_spends_meanwhile(opened, model):
    ours, theirs = opened(spending__daily_tokens=350), opened()
    model.reply = costing(50, 50)

    for installation in (ours, theirs, theirs):
        await installation.models.chat.complete(request())

    with pytest.raises(CapReachedError, match=r"spending\.daily_tokens\."):
        await ours.models.chat.complete(request())
    await theirs.close()


@pytest.mark.both_databases
def test_a_running_tally_agrees_with_a_sum_of_the_whole_day(opened):
    random, now, tally, under_way = Random(1), datetime(2026, 3, 1, tzinfo=UTC), None, []
    with opened().store.writing() as db:
        servers = [None, *(World(db).group().circle.id for _ in range(2))]
        for _ in range(300):
            now += timedelta(minutes=random.randrange(30))
            midnight, cost = now.replace(hour=0, minute=0), random.randrange(1, 100)
            if under_way and random.random() < 0.45:
                outcome, read = random.choice([(CallOutcome.ANSWERED, cost), (CallOutcome.FAILED, 0)])
                call = {"id": under_way.pop(random.randrange(len(under_way)))}
                change_rows(db, calls, call, outcome=outcome, tokens_read=read, tokens_written=0)
            else:
                asked = {"at": now, "purpose": "reply", "model": "any", "outcome": CallOutcome.UNDER_WAY}
                share = {"server_id": random.choice(servers), "tokens_read": cost, "tokens_written": 50}
                under_way.append(add_row(db, calls, **asked, **share))
            if random.random() < 0.5:
                tally = (tally or TokenTally(midnight)).caught_up(db, midnight)
                assert tally.in_all() == sum(each.tokens for each in spent_since(db, midnight))
                one_server = spent_since(db, midnight, server=servers[1])
                assert tally.of(servers[1]) == sum(each.tokens for each in one_server)
