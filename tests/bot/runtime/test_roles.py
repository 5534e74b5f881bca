import asyncio
from datetime import timedelta

import pytest
from sqlalchemy import select

from dreamkin_bot.chat import delivery, intake
from dreamkin_bot.platforms.adapter import Belonging
from dreamkin_bot.platforms.events import Attachment, Incoming, Medium
from dreamkin_bot.runtime.dispatcher import CANNOT_HEAR
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_bot.runtime.scheduler import ScheduledJob, find_due_circles, scheduling
from dreamkin_memory import settle_scenes
from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.log.scenes import UNSETTLED
from dreamkin_memory.store.tables import operations
from dreamkin_memory.work import outbox
from tests.support.waiting import until

pytestmark = pytest.mark.both_databases
OPENING = "If you are thinking of hurting yourself"


def failing(monkeypatch, module, name, times):
    """Make a step of a transaction fail, as on a full disk."""
    step, left = getattr(module, name), [times]

    def fail(*arguments, **more):
        left[0] -= 1
        if left[0] >= 0:
            raise StoreError("The disk is full.")
        return step(*arguments, **more)

    monkeypatch.setattr(module, name, fail)
    monkeypatch.setattr("dreamkin_memory.base.failures._RETRY_SECONDS", 0.01)


async def test_without_redis_the_roles_find_their_work_and_typing_lasts_until_the_reply(process, model, held):
    model.reply = lambda asked: held.wait(30) and "Hello."
    async with process("gateway").running() as gateway, process("worker").running() as worker:
        await until(lambda: gateway.listening)
        await gateway.say("Sam", "hello")
        await until(lambda: model.asked and gateway.typing_in)
        await asyncio.sleep(0.15)
        assert gateway.typing_in == {"Sam"}
        held.set()
        await until(lambda: gateway.sent and not gateway.typing_in)

    assert (gateway.sent, worker.sent, worker.typing_in) == ([("Sam", "Hello.")], [], set())


async def test_a_workers_sweep_waits_out_a_burst_but_not_for_ever(process, model, configure):
    configure(reply__burst_seconds=10)
    gateway, worker = process("gateway"), process("worker")
    worker.installation.clock = lambda: gateway.installation.clock()
    for number in range(7):
        await gateway.say("Sam", f"line {number}")
        await worker.sweep()
        assert len(model.asked) == (number == 6)
        gateway.wait(seconds=9)


async def test_a_worker_waits_for_the_gateway_to_look_at_a_picture(process, model, configure):
    configure(vision_model__name="eyes")
    gateway, worker, downloaded = process("gateway"), process("worker"), asyncio.Event()

    async def fetch():
        await downloaded.wait()

    await gateway.say("Sam", "look", "1", attachments=(Attachment(Medium.IMAGE, fetch=fetch),))
    await worker.sweep()
    worker.dispatcher.hints.send("attend", 1)
    await worker.dispatcher.settle()
    assert not model.asked

    downloaded.set()
    await gateway.dispatcher.settle()
    await worker.sweep()
    assert "could not be downloaded" in model.prompts()[-1]


@pytest.mark.parametrize(
    ("membership", "lent"), [(Belonging(member=True), True), (Belonging(member=False), False), (None, False)]
)
async def test_a_dm_draws_on_a_group_only_on_the_platforms_fresh_word(process, model, membership, lent):
    gateway, worker = process("gateway"), process("worker")
    worker.installation.clock = lambda: gateway.installation.clock()
    await gateway.switch_on("cafe")
    await gateway.say("Sam", "The picnic is at Heron Lake", group="cafe")
    await gateway.say("Sam", "Do you remember where the picnic is?")
    await gateway.dispatcher.settle()
    gateway.wait(minutes=5)
    gateway.membership = membership

    await worker.sweep()
    worker.dispatcher.hints.send("attend", 2)
    await worker.dispatcher.settle()
    assert not model.asked

    await gateway.sweep()
    await worker.sweep()
    assert ("Heron" in model.prompts()[-1]) is lent


async def test_a_place_that_never_stops_does_not_starve_another(process, model, configure):
    configure(work__replies_at_once=1)
    gateway, worker, loop = process("gateway"), process("worker"), asyncio.get_running_loop()

    def reply(asked):
        asyncio.run_coroutine_threadsafe(gateway.say("Sam", "and another thing"), loop).result()
        return "Mm-hm."

    model.reply = reply
    async with gateway.running(), worker.running():
        await gateway.say("Sam", "listen")
        await until(lambda: model.asked)
        await gateway.say("Ana", "hello")
        await until(lambda: {"Sam", "Ana"} == {to for to, _ in gateway.sent})
        model.reply = lambda asked: "Mm-hm."


async def test_a_dream_waits_while_any_reply_does(process, model, configure, held):
    configure(work__replies_at_once=1)
    gateway, scheduler, worker = process("gateway"), process("scheduler"), process("worker")
    await gateway.say("Ben", "My dog is called Biscuit")
    await worker.sweep()
    model.asked.clear()
    model.reply = lambda asked: held.wait(30) and "Mm-hm."
    scheduler.wait(hours=1)
    await scheduler.installation.scheduler.schedule_dreams(scheduler.dispatcher.hints)
    for name in ("Sam", "Ana", "Ida"):
        await gateway.say(name, "hello")
    for place in (2, 3, 4):
        worker.dispatcher.hints.send("attend", place)
    await worker.dispatcher.sweep()
    await asyncio.sleep(0.3)
    assert not model.prompts("dream")

    held.set()
    await worker.dispatcher.settle()
    assert [asked.purpose for asked in model.asked[:2]] == ["reply", "reply"]
    assert len(model.prompts("dream")) == 1


async def test_the_scheduler_calls_only_circles_that_have_gathered_enough_and_a_failure_waits(process, model):
    wire = process()

    async def tick():
        await wire.installation.scheduler.schedule_dreams(wire.dispatcher.hints)
        with wire.installation.store.reading() as db:
            called = len(db.execute(select(operations.sleepers)).all())
        await wire.dispatcher.settle()
        await wire.sweep()
        return called, len(model.prompts("dream"))

    async def talk():
        await wire.say("Sam", "My dog is called Biscuit")
        await wire.dispatcher.settle()
        wire.wait(hours=1)

    await talk()
    dream, model.dream = model.dream, lambda asked: (503, {})
    assert await tick() == (1, 1)
    model.dream = dream
    assert await tick() == (1, 2)
    await talk()
    assert await tick() == (0, 2)
    wire.wait(hours=36)
    assert await tick() == (1, 3)
    assert await tick() == (0, 3)


async def test_a_send_that_cannot_be_recorded_is_not_repeated(process, monkeypatch):
    failing(monkeypatch, delivery, "note_sent", times=3)
    wire = process()
    await wire.say("Sam", "hello")
    await wire.dispatcher.settle()
    await wire.later()

    assert wire.sent == [("Sam", "Mm-hm.")]


async def test_a_message_waits_for_the_database_and_its_crisis_referral_is_not_forgotten(
    process, monkeypatch
):
    failing(monkeypatch, intake, "await_answer", times=2)
    wire = process()
    await wire.say("Sam", "I am going to kill myself tonight", "1")
    await wire.dispatcher.settle()

    assert wire.sent[0][1].startswith(OPENING[:50])
    assert wire.sent[-1] == ("Sam", "Mm-hm.")


async def test_a_fault_in_sending_one_message_holds_up_its_place_only_for_a_while(process, caplog):
    wire = process()
    wire.faults = [ValueError("what Sam said")] * 6
    for text in ("one", "two"):
        await wire.say("Sam", text)
        await wire.dispatcher.settle()
    for _ in range(5):
        await wire.later()

    assert wire.sent == [("Sam", "Mm-hm.")]
    assert not any("what Sam said" in message for message in caplog.messages)


async def test_a_message_that_can_never_be_stored_is_refused_and_holds_up_no_other(process):
    wire = process()

    assert await wire.say("Sam", "a" * 100_001) == CANNOT_HEAR
    assert await wire.say("Sam", "hello") is None
    await wire.dispatcher.settle()
    assert wire.sent == [("Sam", "Mm-hm.")]


async def test_a_stop_that_gives_up_on_a_slow_reply_still_lets_a_send_end(process, model, configure, held):
    configure(work__stop_seconds=0)
    model.reply = lambda asked: ("slow" not in asked.last or held.wait(30)) and "Mm-hm."
    wire = process()
    send = wire.send

    async def send_slowly(outgoing):
        await send(outgoing)
        wire.stopping.set()
        await asyncio.sleep(0.2)

    wire.send = send_slowly
    async with wire.running():
        await until(lambda: wire.listening)
        await wire.say("Ana", "slow")
        await wire.say("Sam", "hello")
        await wire.serving
    successor = process("gateway")
    await successor.sweep()

    assert (wire.sent, successor.sent) == ([("Sam", "Mm-hm.")], [])


async def test_more_messages_than_a_prompt_holds_are_all_answered_in_order(process, model, configure):
    configure(reply__window=4)
    gateway, worker = process("gateway"), process("worker")
    model.reply = lambda asked: "".join(asked.last.rpartition("</notes>")[2].split())
    for letter in "abcdef":
        await gateway.say("Sam", letter)
    await worker.sweep()
    await gateway.sweep()

    assert [text for _, text in gateway.sent] == ["abcd", "ef"]


async def test_a_graceful_stop_sends_the_reply_in_hand_and_starts_no_other(process, model, held):
    model.reply = lambda asked: held.wait(30) and "Goodbye."
    async with process().running() as wire:
        await until(lambda: wire.listening)
        await wire.say("Sam", "hello")
        await until(lambda: model.asked)
        wire.stopping.set()
        await asyncio.sleep(0.05)
        await wire.say("Ana", "hello")
        held.set()
        await wire.serving
    assert wire.sent == [("Sam", "Goodbye.")]

    successor = process()
    await successor.sweep()
    assert successor.sent == [("Ana", "Goodbye.")]


async def test_old_outbox_rows_are_pruned_but_not_one_that_waits_or_is_said_only_once(process):
    wire = process()
    await wire.say("Sam", "look", attachments=(Attachment(Medium.IMAGE),))
    await wire.dispatcher.settle()
    await wire.installation.store.write(outbox.post_notice, 1, "Waiting.")
    wire.wait(seconds=(outbox._KEPT + timedelta(minutes=1)).total_seconds())
    await wire.installation.scheduler.catch_up()

    with wire.installation.store.reading() as db:
        left = db.scalars(select(operations.outbox.c.notice).order_by(operations.outbox.c.id)).all()
    assert [notice[:8] for notice in left] == ["I can't ", "Waiting."]


@pytest.mark.sqlite
async def test_a_worker_writes_two_hundred_replies_at_once_and_no_more_than_it_may(process):
    most, running, go = process().installation.settings.work.replies_at_once, set(), asyncio.Event()

    async def job(subject):
        running.add(subject)
        await go.wait()

    queue = KeyedQueue("reply", job, most)
    for subject in range(1000):
        queue.add(subject)
    await asyncio.sleep(0)
    assert 200 <= len(running) == most
    go.set()
    await queue.settle()
    assert len(running) == 1000


@pytest.mark.both_databases
async def test_a_settled_scene_is_passed_by_until_it_changes(process, model, configure):
    configure(dream__gather_hours=0)
    wire = process()

    async def tick():
        wire.wait(hours=1)
        await wire.installation.scheduler.schedule_dreams(wire.dispatcher.hints)
        unsettled = await wire.installation.store.read(lambda db: len(db.execute(UNSETTLED).all()))
        await wire.dispatcher.settle()
        return unsettled, len(model.prompts("dream"))

    await wire.say("Sam", "My dog is called Biscuit", "1")
    await wire.dispatcher.settle()
    assert [await tick(), await tick()] == [(1, 1), (0, 1)]

    await wire.dispatcher.revise(
        Incoming(wire.origin("Sam"), "My dog is called Pepper", wire.installation.now(), "1")
    )
    assert [await tick(), await tick()] == [(1, 2), (0, 2)]


async def test_a_dreamt_scene_is_not_settled_while_growth_from_it_is_due(process):
    wire = process()
    installation = wire.installation
    await wire.say("Sam", "My dog is called Biscuit")
    await wire.dispatcher.settle()
    await installation.dreams.dream(asked=True)

    await installation.store.write(settle_scenes, installation.now(), timedelta(days=1))

    assert await installation.store.read(find_due_circles, installation.settings, installation.now())


@pytest.mark.sqlite
@pytest.mark.parametrize("turns", range(5))
async def test_stopping_logs_nothing_however_far_a_scheduled_job_has_come(caplog, turns):
    with scheduling(ScheduledJob("Waiting", asyncio.Event().wait, timedelta(hours=1))):
        for _ in range(turns):
            await asyncio.sleep(0)
    await asyncio.sleep(0.01)

    assert not caplog.records
