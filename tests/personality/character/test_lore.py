import pytest

from dreamkin_memory.memories.graph import entity_profile
from dreamkin_personality.authoring.json_fields import Fields
from dreamkin_personality.authoring.lorebooks import read_book
from dreamkin_personality.character.lore import Scan
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.seeds import sync_seeds
from dreamkin_personality.character.world import Lore
from tests.support.world import World

WORLD = """
name = "The Fens"
known_by = ["Wren", "Otto"]

[[lore]]
keys = ["mill"]
text = "{{char}} knows that the mill is haunted."

[[lore]]
text = "Eels migrate upriver every autumn."

[[memories]]
text = "Marta rang the flood bell in Ely."
people = "Marta"
places = ["Ely"]

[[memories]]
text = "Marta hid the sluice key."
provenance = "told"
told_by = "Bram"
known_by = ["Otto"]
"""


@pytest.fixture
def fens(home):
    file = home.characters / "worlds" / "fens.toml"
    file.parent.mkdir(parents=True)
    file.write_text(WORLD)
    return file


def awake(lore, *lines, budget=100):
    return [entry.text for entry in Scan(lines).awaken(lore, budget)]


@pytest.mark.parametrize(
    ("entry", "line", "woken"),
    [
        ({"keys": ["mill"]}, "The MILLS are shut", True),
        ({"keys": ["mill"]}, "A million", False),
        ({"keys": ["mill"], "whole_words": False}, "A million", True),
        ({"keys": ["Mill"], "case_sensitive": True}, "a mill", False),
        ({"keys": ["小白"]}, "我的猫叫小白今年三岁", True),
        ({"keys": ["ｍiller’s\u00a0pond"]}, "the miller's pond", True),
        ({"keys": ["c++"]}, "I write c++ now", True),
        ({"keys": ["/m[ie]ll?/i"]}, "MEL", True),
        ({"keys": ["mill"], "secondary_keys": ["night", "fog"]}, "the mill at night", True),
        ({"keys": ["mill"], "secondary_keys": ["night", "fog"], "logic": "all"}, "the mill at night", False),
        ({"keys": ["mill"], "secondary_keys": ["night"], "logic": "none"}, "the mill at night", False),
        ({"keys": ["mill"], "secondary_keys": ["night", "fog"], "logic": "not all"}, "mill at night", True),
        ({"always": True}, "anything", True),
        ({"always": True, "enabled": False}, "anything", False),
    ],
)
def test_keys_wake_an_entry(entry, line, woken):
    assert bool(awake([Lore(text="It is haunted.", **entry)], line)) is woken


def test_only_the_latest_messages_are_searched():
    assert not awake([Lore(text="Haunted.", keys="mill", depth=2)], "mill", "one", "two")


def test_entries_wake_each_other_without_going_round_in_circles():
    mill, marta = Lore(text="Marta owns it.", keys="mill"), Lore(text="She has a mill.", keys="Marta")

    assert awake([mill, marta], "the mill") == [mill.text, marta.text]
    assert awake([mill.model_copy(update={"wakes_others": False}), marta], "the mill") == [mill.text]


def test_priority_decides_what_fits_the_budget():
    lore = [Lore(text=f"{n}" * 160, keys="mill", priority=n) for n in (1, 3, 2)]

    assert [text[0] for text in awake(lore, "mill")] == ["3", "2"]


def test_the_latest_message_has_its_entry_before_constant_ones_and_those_of_earlier_messages():
    old = [Lore(text=key * 160, keys=key, priority=900) for key in "ab"]
    lore = [*old, Lore(text="k" * 160, always=True), Lore(text="c" * 160, keys="c", priority=1)]

    assert [text[0] for text in awake(lore, "a", "b", "c")] == ["c", "k"]


def test_an_entry_waits_then_sticks_then_cools_down():
    entry = Lore(text="Haunted.", keys="mill", depth=1, delay=2, sticky=3, cooldown=2)
    lines = ["mill", "mill", "and", "so", "on", "mill", "mill", "mill"]

    assert [n for n in range(len(lines)) if awake([entry], *lines[: n + 1])] == [1, 2, 3, 4, 7]


def test_chance_and_groups_choose_among_entries():
    def woken(lore, line="mill"):
        return [[each.text for each in Scan([line], {0: seed}).awaken(lore, 100)] for seed in range(60)]

    one, other = (Lore(text=text, keys=["mill", text], groups="ghosts") for text in ("monk", "nun"))

    assert 5 < woken([Lore(text="Rare.", keys="mill", probability=25)]).count(["Rare."]) < 25
    assert {tuple(each) for each in woken([one, other])} == {("monk",), ("nun",)}
    assert woken([one, other.model_copy(update={"group_first": True})]) == [["nun"]] * 60
    assert (
        woken([one.model_copy(update={"group_scoring": True}), other], "a nun at the mill") == [["nun"]] * 60
    )


def test_a_pattern_that_runs_away_in_a_reply_is_skipped():
    scan = Scan(["a" * 80 + "! mill"])

    woken = scan.awaken([Lore(text="Never.", keys="/(a|aa)+$/"), Lore(text="Haunted.", keys="mill")], 100)

    assert ([entry.text for entry in woken], scan.stalled) == (["Haunted."], {"/(a|aa)+$/"})


def test_lore_and_seeded_memories_reach_the_prompt_when_they_bear_on_it(fens, dreamkin, model):
    dreamkin("chat --user Sam", "Is the mill open?", "Do eels migrate?", "Who rang the flood bell?")
    by_key, by_meaning, seeded = model.prompts()

    assert "Wren knows that the mill is haunted." in by_key
    assert "upriver" not in by_key
    assert "upriver" in by_meaning
    assert "Marta rang the flood bell in Ely." in seeded


def test_a_seed_is_known_to_those_it_names_and_follows_its_file(fens, home, store):
    world = World(None)
    with store.writing() as world.db:
        dm = world.dm("Sam")

    def known_after_a_start(name):
        sync_seeds(store, Roster(home.characters), world.now)
        with store.writing() as world.db:
            return {memory.text: memory for memory in world.gate(name, dm).memories(world.db)}

    assert list(known_after_a_start("Wren")) == ["Marta rang the flood bell in Ely."]
    hidden = known_after_a_start("Otto")["Marta hid the sluice key."]
    assert (hidden.provenance, hidden.told_by) == ("told", "Bram")
    with store.writing() as world.db:
        assert "flood bell" in entity_profile(world.db, world.gate("Wren", dm), "Ely").memories[0].text
        reply = world.reply(
            dm, "She hid the sluice key.", to=world.say("Sam", dm, "Well?"), recalled=[hidden]
        )

    fens.write_text(WORLD.replace("hid", "lost"))
    assert set(known_after_a_start("Otto")) == {
        "Marta rang the flood bell in Ely.",
        "Marta lost the sluice key.",
    }
    with store.writing() as world.db:
        assert reply.text in world.known_to("Wren", dm)


def test_world_info_brings_its_timing_chance_and_groups():
    entry = {"key": ["mill"], "content": "Haunted.", "useProbability": True, "probability": 40}
    entry |= {"sticky": 3, "cooldown": 2, "delay": 5, "group": "ghosts", "groupWeight": 70}

    (lore,) = read_book(Fields({"entries": {"0": entry}}), [])

    assert (lore.probability, lore.sticky, lore.cooldown, lore.delay) == (40, 3, 2, 5)
    assert (lore.groups, lore.group_weight) == (("ghosts",), 70)
