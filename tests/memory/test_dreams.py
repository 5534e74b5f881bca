import json
from datetime import timedelta

import pytest

from dreamkin_bot.work.dreaming import dreamer_of
from dreamkin_memory.access import inner_gate
from dreamkin_memory.errors import ModelError
from dreamkin_memory.records import MemoryKind
from tests.support.stored import everything_stored
from tests.support.world import World


class Sleeper:
    """Sam's DM with Wren, on a clock that the test moves."""

    def __init__(self, installation):
        self.installation = installation
        self.world = World(None)
        installation.clock = lambda: self.world.now

    def does(self, act):
        with self.installation.store.writing() as self.world.db:
            return act(self.world, self.world.dm("Sam"))

    def says(self, *lines):
        return self.does(lambda world, dm: [world.say("Sam", dm, line) for line in lines])

    async def dreams(self, **after):
        self.world.now += timedelta(**(after or {"hours": 1}))
        return await dreamer_of(self.installation).dream()

    def memories(self, kind=MemoryKind.FACT):
        def read(world, dm):
            gate = inner_gate(world.mind("Wren", dm))
            found = [memory for memory in gate.memories(world.db) if memory.kind is kind]
            sources = gate.sources(world.db, [memory.id for memory in found])
            return [(memory.text, [line.text for line in sources[memory.id]]) for memory in found]

        return self.does(read)


@pytest.fixture
def sam(installation):
    return Sleeper(installation)


async def test_a_closed_scene_becomes_an_episode_and_facts_that_cite_their_lines(sam):
    sam.says("Morning!", "My dog is called Biscuit")

    await sam.dreams()

    assert sam.memories() == [("Sam has a dog named Biscuit.", ["My dog is called Biscuit"])]
    assert sam.memories(MemoryKind.EPISODE) == [
        ("I heard that Sam has a dog named Biscuit.", ["Morning!", "My dog is called Biscuit"])
    ]


async def test_a_scene_waits_until_it_has_ended_and_idle_days_cost_nothing(sam, model):
    sam.says("My dog is called Biscuit")
    await sam.dreams(minutes=10)
    assert model.asked == []

    for _ in range(12):
        await sam.dreams(days=1)
    assert len(model.asked) == 1


@pytest.mark.parametrize(
    ("line", "quote", "fact"),
    [
        (9, "dog is called Biscuit", "Sam has a dog."),
        (1, "my cat is called Biscuit", "Sam has a cat."),
        (1, "dog is called Biscuit", "Sam has a dog named Rex."),
        (1, "dog is called Biscuit", "Sam has 3 dogs."),
        (1, "dog is called Biscuit", "Sam plays the cello."),
        (1, "dog is called Biscuit", "My dog is called Biscuit."),
        (2, "you live in Oslo", "Sam lives in Oslo."),
    ],
    ids=[
        "no such line",
        "false quote",
        "new name",
        "new number",
        "unrelated",
        "copied",
        "the character's word",
    ],
)
async def test_a_fact_that_its_line_does_not_bear_out_is_dropped_and_counted(sam, model, line, quote, fact):
    (said,) = sam.says("My dog is called Biscuit")
    sam.does(lambda world, dm: world.reply(dm, "And you live in Oslo.", to=said))
    proposal = {"line": line, "quote": quote, "fact": fact, "significance": 5}
    model.dream = lambda asked: json.dumps({"episode": "I heard about Sam's dog.", "facts": [proposal]})

    night = await sam.dreams()

    assert sam.memories() == []
    assert (night.kept, night.dropped) == (1, 1)


async def test_a_garbled_answer_gets_one_repair_then_waits_without_blocking_later_scenes(sam, model):
    good = model.dream
    model.dream = lambda asked: "Sure thing!" if "Biscuit" in asked.text else f"```json\n{good(asked)}\n```"
    sam.says("My dog is called Biscuit")
    sam.world.tick(hours=2)
    sam.says("My cat is called Pepper")

    night = await sam.dreams()
    assert (night.scenes, len(night.faults), len(model.asked)) == (1, 1, 3)

    model.dream = good
    assert (await sam.dreams(minutes=1)).scenes == 0
    assert (await sam.dreams(hours=1)).scenes == 1


async def test_a_model_that_is_down_is_an_error_and_the_scene_stays_due(sam, model):
    sam.says("My dog is called Biscuit")
    model.down = True
    with pytest.raises(ModelError):
        await sam.dreams()

    model.down = False
    assert (await sam.dreams()).kept == 2


async def test_a_dream_under_way_cannot_bring_back_what_is_erased_meanwhile(sam, model):
    dog, _ = sam.says("My dog is called Biscuit", "My cat is called Pepper")
    good = model.dream

    def erase_then_answer(asked):
        model.dream = good
        sam.does(lambda world, dm: world.erase(dog))
        return good(asked)

    model.dream = erase_then_answer
    await sam.dreams()
    await sam.dreams()

    assert "Biscuit" not in sam.does(lambda world, dm: everything_stored(world.db))
    assert [text for text, _ in sam.memories()] == ["Sam has a cat named Pepper."]


async def test_what_is_left_of_a_scene_is_dreamt_again_without_doubling_its_facts(sam):
    dog, _ = sam.says("My dog is called Biscuit", "My cat is called Pepper")
    await sam.dreams()
    sam.does(lambda world, dm: world.erase(dog))

    await sam.dreams()

    assert [text for text, _ in sam.memories()] == ["Sam has a cat named Pepper."]
    assert [text for text, _ in sam.memories(MemoryKind.EPISODE)] == [
        "I heard that Sam has a cat named Pepper."
    ]


async def test_a_huge_scene_is_dreamt_in_parts(sam, model):
    sam.says(*["a long story " * 150] * 12, "My dog is called Biscuit")

    await sam.dreams()

    assert len(model.asked) > 1
    assert sam.memories() == [("Sam has a dog named Biscuit.", ["My dog is called Biscuit"])]
