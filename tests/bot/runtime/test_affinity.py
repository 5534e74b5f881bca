import asyncio
from collections import Counter

import pytest

from dreamkin_bot.runtime import worker
from dreamkin_memory import live_workers, worker_for
from tests.support.waiting import until

PEOPLE = ("Ana", "Bo", "Cy", "Di")


def test_circles_are_shared_evenly_and_move_only_to_a_worker_that_joins():
    before, after = (
        [worker_for(circle, workers) for circle in range(3000)] for workers in ({1, 2}, {1, 2, 3})
    )

    assert all(new in (old, 3) for old, new in zip(before, after, strict=True))
    assert all(900 < share < 1100 for share in Counter(after).values())


def workers_of(wire):
    with wire.installation.store.reading() as db:
        return live_workers(db)


def loaded(wire):
    return set(wire.installation.memory.index._loaded)


@pytest.mark.parametrize("by", ["sweep", "redis"])
async def test_each_mind_is_loaded_by_one_worker_alone(request, process, monkeypatch, by):
    monkeypatch.setattr(worker, "_PATIENCE", 10**6)
    if by == "redis":
        request.getfixturevalue("redis")
    gateway, one, other = process("gateway"), process("worker"), process("worker")
    if by == "redis":
        one.dispatcher.sweep = other.dispatcher.sweep = lambda: asyncio.sleep(0)
    async with gateway.running(), one.running(), other.running():
        await until(lambda: gateway.listening and gateway.dispatcher.gateway._workers == {1, 2})
        for turn in (1, 2):
            for name in PEOPLE:
                await gateway.say(name, "I took the kayak out on the lake")
            await until(lambda: len(gateway.sent) == turn * len(PEOPLE))  # noqa: B023 (it runs at once)

    own = [
        {mind for mind in loaded(each) if mind not in loaded(rest)}
        for each, rest in ((one, other), (other, one))
    ]
    assert all(own)
    assert sum(map(len, own)) == len(PEOPLE)


async def test_a_place_whose_worker_does_not_answer_is_taken_by_another(process):
    gateway, stuck, other = process("gateway"), process("worker"), process("worker")
    stuck.dispatcher.sweep = lambda: asyncio.sleep(0)
    async with gateway.running(), stuck.running(), other.running():
        await until(lambda: gateway.listening and workers_of(gateway) == {1, 2})
        for name in PEOPLE:
            await gateway.say(name, "hello")
        await until(lambda: len(gateway.sent) == len(PEOPLE))
