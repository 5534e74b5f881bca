import json

from dreamkin_memory.log.records import MemoryKind, Provenance
from dreamkin_memory.memories.beliefs import belief_history
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.graph import entity_profile, find_connection, neighbours
from dreamkin_memory.memories.storing import NewMemory, remember
from tests.support.sleeper import Sleeper, finding
from tests.support.stored import everything_stored

ANA = Thing("Ana", ThingKind.PERSON)


def tell(world, place, text, *things, ties=(), kind=MemoryKind.FACT):
    line = world.say("Sam", place, text)
    impression = NewMemory(
        kind, text, [line], Provenance.TOLD, 0.8, 0.5, told_by="Sam", things=things, relations=ties
    )
    return remember(world.db, world.mind("Wren", place), impression), line


def test_all_about_someone_is_found_by_any_of_their_names_until_that_name_is_erased(world):
    dm = world.dm("Sam")
    tell(world, dm, "Ana lives in Leeds", ANA, ties=[Relation("Ana", "lives in", "Leeds")])
    _, nickname = tell(world, dm, "Ana goes by Nan", Thing("Ana", aliases=("Nan",)))
    gate = world.gate("Wren", dm)

    dossier = entity_profile(world.db, gate, "nan")

    assert (dossier.names, dossier.kind) == (["Ana", "Nan"], ThingKind.PERSON)
    assert dossier.relations == [Relation("Ana", "lives in", "Leeds")]
    assert len(dossier.memories) == 2
    world.erase(nickname)
    assert "Nan" not in everything_stored(world.db)


def test_two_names_are_connected_by_the_shortest_chain_that_this_audience_may_hear(world):
    group, dm = world.group(), world.dm("Sam")
    world.join("Sam", group)
    first, _ = tell(world, group, "Ana married Joe", ANA, Thing("Joe"))
    second, _ = tell(world, group, "Joe owns Rex", Thing("Joe"), Thing("Rex"))
    tell(world, dm, "Joe hides in Leeds", Thing("Joe"), Thing("Leeds"))
    in_dm, in_group = world.gate("Wren", dm), world.gate("Wren", group)

    assert [each.text for each in find_connection(world.db, in_dm, "Ana", "Leeds")] == [
        "Ana married Joe",
        "Joe hides in Leeds",
    ]
    assert find_connection(world.db, in_group, "Ana", "Leeds") == []
    assert entity_profile(world.db, in_group, "Leeds") is None
    assert neighbours(world.db, in_group, [first]) == {first: {second}}


def test_a_belief_can_say_why_it_is_held(world):
    dm = world.dm("Sam")
    tell(world, dm, "We met", kind=MemoryKind.EPISODE)
    _, line = tell(world, dm, "We fell out", kind=MemoryKind.EPISODE)
    gate = world.gate("Wren", dm)
    lived = gate.memories(world.db)
    insight = world.remember("Wren", dm, "It is stormy", *lived)

    why = belief_history(world.db, gate, insight.id)

    assert [each.text for each in why.premises] == [each.text for each in lived] == ["We met", "We fell out"]
    assert why.sources[-1] == line


async def test_a_dream_fills_the_graph_but_only_with_what_was_said(installation, model):
    sam, line = Sleeper(installation), "my sister Ana moved to Leeds"
    ties = [{"subject": "Ana", "relation": "lives in", "object": place} for place in ("Leeds", "York")]
    facts = finding({line: {"fact": "Sam's sister Ana lives in Leeds.", "ties": ties}})
    things = [{"name": "Ana", "kind": "person", "aliases": ["Anastasia"]}]
    model.dream = lambda asked: json.dumps(json.loads(facts(asked)) | {"things": things})
    sam.says(line)

    await sam.dreams()

    dossier = sam.does(lambda world, dm: entity_profile(world.db, world.gate("Wren", dm), "Ana"))
    assert (dossier.names, dossier.relations) == (["Ana"], [Relation("Ana", "lives in", "Leeds")])


def test_what_someone_tells_of_themself_is_not_all_one_hop_apart(world):
    dm, sam = world.dm("Sam"), Thing("Sam", ThingKind.PERSON)
    sister, _ = tell(world, dm, "Sam has a sister, Ana", sam, ANA)
    home, _ = tell(world, dm, "Ana lives in Leeds", ANA)
    tell(world, dm, "Sam owes money", sam)

    assert neighbours(world.db, world.gate("Wren", dm), [sister]) == {sister: {home}}


async def test_a_dream_ties_a_memory_to_a_known_name_that_the_model_did_not_list_again(installation, model):
    sam = Sleeper(installation)
    sam.does(lambda world, dm: tell(world, dm, "Sam lives with Will", Thing("Will", ThingKind.PERSON)))
    model.dream = finding(
        {"Will got a job nursing": "Will has a nursing job.", "I will learn Greek": "Sam will learn Greek."}
    )
    sam.says("Will got a job nursing", "I will learn Greek")

    await sam.dreams()

    about = sam.does(lambda world, dm: entity_profile(world.db, world.gate("Wren", dm), "will"))
    assert sam.believes()[-2:] == ["Will has a nursing job.", "Sam will learn Greek."]
    assert [each.text for each in about.memories] == ["Sam lives with Will", "Will has a nursing job."]
