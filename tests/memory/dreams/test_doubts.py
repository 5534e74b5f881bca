"""What a dream is shown, what it keeps of fragments, and what becomes of what it cannot verify."""

import json
import re

import pytest
from sqlalchemy import select

from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.records import Consent, Form, MemoryKind
from dreamkin_memory.memories.doubts import DoubtReason, doubts_of, keep_doubted
from dreamkin_memory.store.tables.knowledge import memories
from tests.support.model_server import completion
from tests.support.sleeper import Sleeper, advising, finding, judging


@pytest.fixture
def sam(installation):
    return Sleeper(installation)


def doubts(sam):
    found = sam.does(lambda world, dm: doubts_of(world.db, inner_gate(world.mind("Wren", dm))))
    return [(each.text, each.reason) for each in found]


async def test_one_thought_over_three_lines_is_kept_and_goes_with_any_of_them(sam, model):
    fact = "Sam's sister Ines is expecting in May."
    model.dream = finding({"shes expecting!! may": {"fact": fact, "also": [1, 2]}})
    lines = ["my sis rang", "ines. the little one", "shes expecting!! may"]
    _, name, _ = sam.says(*lines)

    await sam.dreams()
    assert sam.memories() == [(fact, lines)]

    sam.does(lambda world, dm: world.erase(name))
    assert "Ines" not in sam.stored


async def test_news_is_understood_from_an_open_goal_which_it_closes_and_rests_on(sam, model):
    won = "Sam got the job at the library."
    model.dream = finding(
        {
            "interview at the library on fri": {"goal": "Sam has an interview at the library."},
            "THEY SAID YES": {"goal": won, "known": [1], "outcome": "done"},
        }
    )
    model.SecondLook, model.Reconciliation = judging({}), advising("replaces", "got the job", "interview")
    (interview,) = sam.says("interview at the library on fri")
    await sam.dreams()
    sam.says("THEY SAID YES")

    await sam.dreams()

    assert re.search(r"\[K1\] An open goal .*interview at the library", model.prompts("dream")[-1])
    assert sam.believes(MemoryKind.GOAL) == [won]
    sam.does(lambda world, dm: world.erase(interview))
    assert "library" not in sam.stored


async def test_a_dream_is_shown_nothing_of_another_mind_nor_of_those_who_did_not_consent(sam, model):
    group = sam.does(lambda world, dm: world.group())
    sam.says("My dog is called Biscuit")
    sam.does(lambda world, dm: world.say("Sam", group, "My hen is called Dot", ["Otto"]))
    sam.does(lambda world, dm: world.say("Ana", group, "My cat is called Pepper", consent=Consent.WITHHELD))
    sam.does(lambda world, dm: world.say("Sam", group, "My pig is called Bo"))
    await sam.dreams()
    sam.does(lambda world, dm: world.say("Sam", group, "he got out again"))

    await sam.dreams()

    shown = model.prompts("dream")[-1]
    assert [name for name in ("Biscuit", "Dot", "Pepper", "Bo") if f" {name}" in shown] == ["Bo"]


async def test_a_name_in_another_script_is_kept_if_the_second_look_finds_it_true(sam, model):
    model.dream, model.SecondLook = finding({"犬の名前はこむぎ": "Sam has a dog called Komugi."}), judging({})
    sam.says("犬の名前はこむぎ")

    await sam.dreams()

    assert sam.believes() == ["Sam has a dog called Komugi."]
    assert len(model.prompts("SecondLook")) == 1


async def test_what_the_second_look_faults_is_doubted_and_goes_with_any_line_of_its_scene(sam, model):
    model.dream = finding({"i own a yacht": "Sam owns a yacht.", "i own a kayak": "Sam owns a kayak."})
    model.SecondLook = judging({"yacht": "joke"})
    *_, aside = sam.says("i own a yacht", "i own a kayak", "lol")

    await sam.dreams()
    assert (sam.believes(), doubts(sam)) == (["Sam owns a kayak."], [("Sam owns a yacht.", DoubtReason.JOKE)])

    sam.does(lambda world, dm: world.erase(aside))
    assert "Sam owns a yacht" not in sam.stored


async def test_no_model_can_make_a_fact_of_the_characters_own_guess(sam, model):
    model.dream, model.SecondLook = finding({"You must be a nurse": "Sam is a nurse."}), judging({})
    sam.does(lambda world, dm: world.reply(dm, "You must be a nurse", to=world.say("Sam", dm, "night shift")))

    await sam.dreams()

    assert (sam.believes(), doubts(sam)) == ([], [("Sam is a nurse.", DoubtReason.GUESS)])


@pytest.mark.parametrize(
    "spoilt",
    [
        {"goals": None},
        {"things": [{"name": "Biscuit", "kind": "organization"}, 7]},
        {"episodes": [{"scene": "the first"}]},
        {"goals": [{"line": 1, "quote": "dog", "goal": None, "when": "soon"}]},
    ],
)
async def test_one_bad_item_does_not_cost_the_others(sam, model, spoilt):
    good = model.dream
    model.dream = lambda asked: json.dumps(json.loads(good(asked)) | spoilt)
    sam.says("My dog is called Biscuit")

    await sam.dreams()

    assert (sam.believes(), len(model.prompts("dream"))) == (["Sam has a dog named Biscuit."], 1)


async def test_a_running_joke_is_kept_as_one(sam, model):
    joke = {"fact": "Sam and Wren joke that the kettle is the Admiral.", "shared": True, "stance": "pretend"}
    model.dream, model.SecondLook = finding({"the admiral is whistling": joke}), judging({})
    sam.says("the admiral is whistling")

    await sam.dreams()

    assert [each.form for each in sam.held()] == [Form.SHARED]


@pytest.mark.parametrize(
    "look", [judging({"therapist": "absent"}), lambda asked: "Sure!"], ids=["judged", "garbled"]
)
async def test_erasing_what_a_call_saw_has_its_memories_checked_on_their_own_sources(sam, model, look):
    model.dream = finding({"i see him weekly": "Sam has a therapist.", "i like tea": "Sam likes tea."})
    model.SecondLook = judging({})
    (secret,) = sam.says("found a good counsellor")
    await sam.dreams()
    sam.says("i see him weekly", "i like tea")
    await sam.dreams()
    assert len(sam.believes()) == 2

    sam.does(lambda world, dm: world.erase(secret))
    model.dream, model.SecondLook = finding({}), look
    await sam.dreams()

    assert "counsellor" not in model.prompts("SecondLook")[-1]
    assert (sam.believes(), "therapist" in sam.stored) == (["Sam likes tea."], False)


def test_a_doubt_reaches_no_prompt_until_one_press_keeps_it(dreamkin, model):
    model.dream = finding({"i have a boat": {"fact": "Sam owns a yacht.", "core": True}})
    model.SecondLook = judging({"yacht": "different"})
    dreamkin("chat --user Sam", "i have a boat")
    dreamkin("dream")

    listed = dreamkin("chat --user Sam", "what do i own", "/dreams", "/1", "what do i own").out

    assert "“Sam owns a yacht.” (a name, number or detail is not as it was said)" in listed
    assert ["yacht" in prompt for prompt in model.prompts()[-2:]] == [False, True]


async def test_a_doubt_that_is_kept_twice_is_one_memory(sam, model):
    model.dream = finding({"i have a boat": "Sam owns a yacht.", "took my boat out": "Sam owns a yacht."})
    model.SecondLook = judging({"yacht": "different"})
    for line in ("i have a boat", "took my boat out"):
        sam.says(line)
        await sam.dreams()

    def keep_all(world, dm):
        for doubt in doubts_of(world.db, inner_gate(world.mind("Wren", dm))):
            keep_doubted(world.db, doubt, world.now)

    sam.does(keep_all)

    assert sam.memories() == [("Sam owns a yacht.", ["i have a boat", "took my boat out"])]


def test_forgetting_a_topic_takes_a_doubt_that_alone_names_it(dreamkin, model):
    model.dream = finding({"i have a boat": "Sam owns a yacht."})
    model.SecondLook = judging({"yacht": "different"})
    model.OnTopic = lambda asked: completion('{"items": []}')
    dreamkin("chat --user Sam", "i have a boat")
    dreamkin("dream")

    told = dreamkin("chat --user Sam", "/forget yacht", "/1").out

    assert "A doubted memory: Sam owns a yacht." in told
    assert "Erased 1 doubted memory." in told
    assert "yacht" not in dreamkin("chat --user Sam", "/dreams").out


def test_history_is_dreamt_again_once_its_cost_is_agreed_and_nothing_is_doubled(dreamkin, model, store):
    dreamkin("chat --user Sam", "My dog is called Biscuit", "ines rang")
    dreamkin("dream")
    model.dream = finding(
        {"My dog is called Biscuit": "Sam has a dog named Biscuit.", "ines rang": "Ines rang Sam."}
    )

    assert "model calls" in dreamkin("dream --again").out
    assert len(model.prompts("dream")) == 1
    dreamkin("dream --again --yes")

    with store.reading() as db:
        held = db.scalars(select(memories.c.text).order_by(memories.c.id)).all()
    assert [each for each in held if "I heard" not in each] == [
        "Sam has a dog named Biscuit.",
        "Ines rang Sam.",
    ]


async def test_two_pieces_of_news_that_end_one_belief_do_not_end_each_other(sam, model):
    claims = {"i work in a bank": "Sam works in a bank.", "bakery hired me": "Sam works in a bakery."}
    model.dream = finding(claims | {"told the bank im off": "Sam has given the bank notice."})
    model.SecondLook, model.Reconciliation = judging({}), advising("replaces", "Sam", "held")
    sam.says("i work in a bank")
    await sam.dreams()
    sam.says("bakery hired me", "told the bank im off")

    await sam.dreams()

    assert sam.believes() == ["Sam works in a bakery.", "Sam has given the bank notice."]


async def test_a_doubt_goes_with_a_belief_that_its_call_saw_and_make_believe_is_doubted(sam, model):
    (dog,) = sam.says("My dog is called Biscuit")
    await sam.dreams()
    model.dream = finding({"i ride him to work": {"fact": "Sam rides a hound.", "stance": "pretend"}})
    model.SecondLook = judging({})
    sam.says("i ride him to work")
    await sam.dreams()
    assert doubts(sam) == [("Sam rides a hound.", DoubtReason.JOKE)]

    sam.does(lambda world, dm: world.erase(dog))

    assert "hound" not in sam.stored


async def test_an_answer_that_was_cut_off_gets_more_room(sam, model):
    answers = iter([lambda asked: completion('{"notes": [', "length"), judging({})])
    model.dream = finding({"im a nurse": {"fact": "Sam works in nursing.", "quote": "I am a nurse"}})
    model.SecondLook = lambda asked: next(answers)(asked)
    sam.says("im a nurse")

    await sam.dreams()

    first, second = (each.body["max_tokens"] for each in model.asked if each.purpose == "SecondLook")
    assert (second > first, sam.believes()) == (True, ["Sam works in nursing."])
