import asyncio
import logging

import pytest
from sqlalchemy import delete, func, insert, select, update

from dreamkin_memory.store.tables.conversations import summaries
from dreamkin_memory.store.tables.knowledge import dreams, grown_scenes
from dreamkin_memory.store.tables.operations import holders, leases
from dreamkin_memory.work.leases import DREAM_LEASE, LeaseLostError
from tests.support.model_server import emptiest_answer
from tests.support.waiting import until

pytestmark = pytest.mark.both_databases


def value(wire, query):
    with wire.installation.store.reading() as db:
        return db.scalar(query)


def rows(wire, table):
    return value(wire, select(func.count()).select_from(table))


def give_up_on(wire):
    """What another process does with one that has been silent for too long."""
    with wire.installation.store.writing() as db:
        db.execute(delete(leases).filter_by(holder=wire.installation.leases.id))


async def test_a_lease_outlives_its_length_while_its_holder_lives(process, configure):
    configure(work__lease_seconds=1)
    one, other = process().installation.leases, process().installation.leases
    await other.start()
    async with one.holding(DREAM_LEASE, 1) as first:
        await asyncio.sleep(1.5)
        async with other.holding(DREAM_LEASE, 1) as second:
            assert first
            assert second is None
    async with other.holding(DREAM_LEASE, 1) as second:
        assert second


@pytest.mark.parametrize(("expires", "freed"), [(0, True), (1e12, False)])
async def test_a_process_on_another_machine_loses_its_leases_only_when_they_run_out(process, expires, freed):
    installation = process().installation
    with installation.store.writing() as db:
        db.execute(insert(holders).values(id="elsewhere", expires=expires))
        db.execute(insert(leases).values(kind=DREAM_LEASE, subject=1, holder="elsewhere"))

    async with installation.leases.holding(DREAM_LEASE, 1) as store:
        assert bool(store) is freed


async def test_work_that_fails_gives_its_lease_back(process):
    wire = process()
    with pytest.raises(ZeroDivisionError):
        async with wire.installation.leases.holding(DREAM_LEASE, 1):
            raise ZeroDivisionError

    await until(lambda: not rows(wire, leases), seconds=2)


async def test_a_worker_that_lost_its_lease_cannot_commit_its_reply(process, model, held):
    gateway, slow, other = process("gateway"), process("worker"), process("worker")
    model.reply = lambda asked: held.wait(30) and "Stale."
    await gateway.say("Sam", "hello")
    await slow.dispatcher.sweep()
    await until(lambda: model.asked)
    await other.sweep()
    assert len(model.asked) == 1

    give_up_on(slow)
    model.reply = lambda asked: "Fresh."
    held.set()
    await slow.dispatcher.settle()
    await other.sweep()
    await gateway.sweep()

    assert gateway.sent == [("Sam", "Fresh.")]


async def test_nor_its_summary(process, model, configure):
    configure(reply__window=4)
    wire = process()
    model.summary = lambda asked: give_up_on(wire) or "They chatted."
    for number in range(3):
        await wire.say("Sam", f"line {number}")
        await wire.dispatcher.settle()

    assert model.prompts("summary")
    assert rows(wire, summaries) == 0


async def test_nor_its_dream_nor_its_growth(process, model):
    wire = process()
    for pet in ("dog is called Biscuit", "cat is called Mog", "hen is called Dot", "pig is called Otis"):
        await wire.say("Sam", f"My {pet}, and I have been telling everyone at work about it all week long")
        await wire.dispatcher.settle()
    dream = model.dream
    model.dream = lambda asked: give_up_on(wire) or dream(asked)
    with pytest.raises(LeaseLostError):
        await wire.installation.dreams.dream(asked=True)
    assert rows(wire, dreams) == 0

    model.dream = dream
    await wire.installation.dreams.dream(asked=True)
    model.Noticed = lambda asked: give_up_on(wire) or emptiest_answer(asked)
    with pytest.raises(LeaseLostError):
        await wire.installation.dreams.grow(asked=True)
    assert (rows(wire, dreams), rows(wire, grown_scenes)) == (1, 0)


async def test_a_dream_asked_for_beside_another_waits_and_pays_for_nothing_twice(process, model, held):
    bot, command = process(), process()
    await bot.say("Sam", "My dog is called Biscuit")
    await bot.dispatcher.settle()
    dream = model.dream
    model.dream = lambda asked: held.wait(30) and dream(asked)
    first = asyncio.create_task(bot.installation.dreams.dream(asked=True))
    await until(lambda: model.prompts("dream"))
    second = asyncio.create_task(command.installation.dreams.dream(asked=True))
    assert not (await asyncio.wait([second], timeout=0.3))[0]
    held.set()

    assert ((await first).scenes, (await second).scenes, len(model.prompts("dream"))) == (1, 0, 1)


async def test_a_second_gateway_and_scheduler_wait_say_so_and_take_over(process, configure, caplog):
    configure(work__lease_seconds=2)
    caplog.set_level(logging.INFO, "dreamkin_bot")
    caplog.set_level(logging.INFO, "dreamkin_memory")
    first, second = process("gateway", "scheduler"), process("gateway", "scheduler")
    async with first.running():
        await until(lambda: first.listening and "This process is the scheduler" in caplog.text)
        async with second.running():
            await until(lambda: caplog.text.count("Another process is the") == 2)
            assert not second.listening
            first.stopping.set()

            await until(lambda: second.listening and caplog.text.count("This process is the scheduler") == 2)


async def test_a_gateway_that_was_replaced_sends_nothing_and_stops(process, configure):
    configure(work__lease_seconds=2)
    async with process().running() as wire:
        await until(lambda: wire.listening)
        with wire.installation.store.writing() as db:
            db.execute(insert(holders).values(id="elsewhere", expires=1e12))
            db.execute(update(leases).filter_by(kind="gateway:wire").values(holder="elsewhere"))
        await wire.say("Sam", "hello")

        with pytest.raises(LeaseLostError, match="taken over as the gateway for Wire"):
            await wire.serving
    assert (wire.sent, wire.listening) == ([], False)
