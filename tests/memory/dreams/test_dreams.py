import json
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.types import Profile
from dreamkin_memory.dreams.journal import failed_scenes
from dreamkin_memory.log.people import set_zone
from dreamkin_memory.log.records import Form, MemoryKind, Outcome, Provenance
from dreamkin_memory.memories.beliefs import open_conflicts
from dreamkin_memory.memories.storing import note_recalled
from dreamkin_memory.privacy.erasure import revise_message
from tests.support.sleeper import Sleeper, advising, finding
from tests.support.stored import everything_stored

pytestmark = pytest.mark.both_databases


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
    assert [each.purpose for each in model.asked] == ["dream", "SecondLook"]


async def test_a_garbled_answer_gets_one_repair_then_waits_without_blocking_later_scenes(sam, model):
    good = model.dream
    model.dream = lambda asked: (
        "Sure thing!" if '. Sam: "My dog' in asked.text else f"```json\n{good(asked)}\n```"
    )
    sam.says("My dog is called Biscuit")
    sam.world.tick(hours=2)
    sam.says("My cat is called Pepper")

    await sam.dreams()
    assert len(model.asked) == 2
    assert (await sam.dreams(minutes=1)).faults == []

    result = await sam.dreams(hours=1)
    assert (result.scenes, len(result.faults)) == (1, 1)
    assert [each.failures for each in sam.does(lambda world, dm: failed_scenes(world.db))] == [2]

    model.dream = good
    assert (await sam.dreams(hours=1)).scenes == 1
    assert len(sam.believes()) == 2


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


async def test_a_huge_scene_carries_on_from_the_part_at_which_the_model_went_down(sam, model):
    sam.says("My dog is called Biscuit", *["a long story " * 150] * 8, "My cat is called Pepper")
    good = model.dream
    model.dream = lambda asked: (401, {}) if "Pepper" in asked.text else good(asked)
    with pytest.raises(ModelError):
        await sam.dreams()
    model.dream = good

    await sam.dreams(minutes=10)

    assert sum('. Sam: "My dog' in prompt for prompt in model.prompts("dream")) == 1
    assert len(sam.believes()) == 2


async def test_short_scenes_wait_to_share_a_call(sam, model):
    sam.says("hello")
    await sam.dreams()
    for pet in ("dog is called Biscuit", "cat is called Pepper"):
        sam.says(f"My {pet}")
        await sam.dreams(hours=1)
    assert len(model.prompts("dream")) == 1

    await sam.dreams()

    assert len(model.prompts("dream")) == 2
    assert len(sam.believes(MemoryKind.EPISODE)) == 2


async def test_one_call_serves_those_who_saw_the_same_lines_and_nobody_else(sam, model):
    group = sam.does(lambda world, dm: world.group())
    sam.does(lambda world, dm: world.say("Sam", group, "My dog is called Biscuit", ["Wren", "Otto"]))
    await sam.dreams()
    assert len(model.prompts("dream")) == 1

    sam.does(lambda world, dm: world.say("Sam", group, "Hello", ["Wren", "Otto"]))
    sam.does(lambda world, dm: world.say("Sam", group, "My cat is called Pepper", ["Wren"]))
    await sam.dreams()

    otto = sam.does(lambda world, dm: world.known_to("Otto", group))
    assert {"Sam has a dog named Biscuit.", "I heard that Sam has a dog named Biscuit."} <= otto
    assert "Pepper" not in str(otto)
    assert "Sam has a cat named Pepper." in sam.does(lambda world, dm: world.known_to("Wren", group))


async def test_today_is_the_persons_day(sam, model):
    sam.installation.zone = ZoneInfo("America/Puerto_Rico")
    sam.world.now = datetime(2026, 3, 6, 2, 30, tzinfo=UTC)
    model.dream = finding({"I signed the lease today": "Sam signed the lease today."})
    sam.says("I signed the lease today")

    await sam.dreams()

    assert sam.believes() == ["Sam signed the lease on 5 March 2026."]


def test_imported_talk_is_dated_by_its_own_time_and_a_long_import_waits_for_a_yes(dreamkin, model, configure):
    configure(dream__long_import=1)
    model.dream = finding({"I ran a marathon last week": "Sam ran a marathon last week."})
    lines = [
        {"id": n, "time": "2023-05-10T10:00:00Z", "speaker": "Sam", "text": text}
        for n, text in enumerate(["Hi", "I ran a marathon last week"])
    ]
    Path("old.jsonl").write_text("\n".join(map(json.dumps, lines)))
    dreamkin("import old.jsonl --user Sam --character Wren")

    assert "2 imported messages would take up to about 3 model calls" in dreamkin("dream").out
    assert model.asked == []
    dreamkin("dream --yes")

    assert "Sam ran a marathon in the week of 1 May 2023." in dreamkin("chat --user Sam", "/memory").out


@pytest.mark.parametrize("dreamt_first", [False, True])
async def test_after_an_edit_only_the_new_words_are_remembered(sam, model, dreamt_first):
    model.dream = finding({f"I live in {city}": f"Sam lives in {city}." for city in ("Oslo", "Bergen")})
    (said,) = sam.says("I live in Oslo")
    sam.does(lambda world, dm: world.reply(dm, "Oslo is lovely.", to=said))
    if dreamt_first:
        await sam.dreams()

    sam.does(lambda world, dm: revise_message(world.db, said.id, "I live in Bergen", world.now))
    await sam.dreams()

    assert sam.believes() == ["Sam lives in Bergen."]
    assert "Oslo" not in sam.stored


async def test_a_character_who_repeats_a_fact_for_fifty_days_adds_nothing_to_it(sam, model):
    echo = "Your dog is called Biscuit"
    model.dream = finding(dict.fromkeys(["My dog is called Biscuit", echo], "Sam has a dog named Biscuit."))
    sam.says("My dog is called Biscuit")
    await sam.dreams()
    before = sam.held()
    for _ in range(50):
        sam.world.tick(days=1)
        sam.does(lambda world, dm: world.reply(dm, echo, to=world.say("Sam", dm, "hi")))

    assert (await sam.dreams()).doubted == 50
    assert sam.held() == before


JOBS = {
    "I work at the hospital": "Sam works at the hospital.",
    "I quit, I'm at a vet's now": "Sam works at a vet's.",
}


@pytest.mark.parametrize("dreamt_in_order", [True, False])
async def test_the_belief_said_later_wins_and_the_other_is_kept_as_past(sam, model, dreamt_in_order):
    model.dream = finding(JOBS)
    told = list(zip((2024, 2025), JOBS, strict=True))
    for year, line in told if dreamt_in_order else reversed(told):
        sam.world.now = datetime(year, 1, 1, tzinfo=UTC)
        sam.says(line)
        model.Reconciliation = advising("replaces", "Sam", "held")
        await sam.installation.dreams.dream(asked=True)

    old, new = sorted(sam.held(), key=lambda memory: memory.said_at)
    assert sam.believes() == ["Sam works at a vet's."]
    assert (old.superseded_by, old.said_at.year, old.superseded_at.year) == (new.id, 2024, 2025)

    sam.does(lambda world, dm: world.erase(new))
    assert sam.believes() == ["Sam works at the hospital."]


@pytest.mark.parametrize("tiny", [False, True])
async def test_liking_jazz_does_not_replace_liking_tea_but_a_new_home_replaces_the_old(
    sam, model, monkeypatch, tiny
):
    monkeypatch.setattr(ModelClient, "profile", Profile(tiny=tiny))
    claims = {
        "I like tea": "Sam likes tea.",
        "I live in Oslo": "Sam lives in Oslo.",
        "I like jazz": "Sam likes jazz.",
        "I live in Bergen now": "Sam lives in Bergen.",
    }
    model.dream = finding(claims)
    model.ExtractedFacts = lambda asked: json.dumps(
        {"facts": [asked.last, claims[asked.last.removeprefix("Sam: ")]]}
    )
    model.Reconciliation = advising("replaces", "Bergen", "Oslo")
    for line in claims:
        sam.says("hello there", line)
        await sam.dreams()

    assert sam.believes() == ["Sam likes tea.", "Sam likes jazz.", "Sam lives in Bergen."]


TELLINGS = {
    "I play the cello": "Sam plays the cello.",
    "I'm a cello player": "Sam is a cello player.",
    "The cello is my instrument": "Sam's instrument is the cello.",
    "You know I play cello": "Sam plays cello.",
    "Cello practice again, as ever": "Sam practises the cello.",
}


async def test_a_fact_told_five_ways_is_one_memory_that_outlives_any_one_telling(sam, model):
    model.dream, model.Reconciliation = finding(TELLINGS), advising("repeats", "cello", "cello")
    said = sam.says(*list(TELLINGS)[:2])
    for line in list(TELLINGS)[2:]:
        await sam.dreams()
        sam.says(line)
    await sam.dreams()
    assert sam.memories() == [("Sam plays the cello.", list(TELLINGS))]
    sure = sam.held()[0].confidence

    sam.does(lambda world, dm: world.erase(said[0]))

    assert sam.memories() == [("Sam plays the cello.", list(TELLINGS)[1:])]
    assert 0.8 < sam.held()[0].confidence < sure


async def test_a_fact_whose_details_came_from_an_erased_telling_is_dreamt_anew_from_the_rest(sam, model):
    model.dream = finding({"I play jazz cello": "Sam plays jazz cello.", **TELLINGS})
    model.Reconciliation = advising("repeats", "cello", "cello")
    (first,) = sam.says("I play jazz cello")
    await sam.dreams()
    sam.says("I play the cello")
    await sam.dreams()

    sam.does(lambda world, dm: world.erase(first))
    assert "jazz" not in sam.stored
    await sam.dreams()

    assert sam.memories() == [("Sam plays the cello.", ["I play the cello"])]


async def test_an_erased_memory_does_not_return_when_its_scene_is_dreamt_again(sam):
    _, other = sam.says("My dog is called Biscuit", "Soup tonight")
    await sam.dreams()
    fact = sam.held()[0]
    sam.does(lambda world, dm: world.erase(fact, other))

    await sam.dreams()

    assert sam.believes() == sam.believes(MemoryKind.EPISODE) == []


async def test_what_another_person_says_of_someone_opens_a_conflict_that_their_own_word_settles(sam, model):
    claims = {
        "I live in Oslo": "Sam lives in Oslo.",
        "Sam is in Bergen these days": "Sam lives in Bergen.",
        "Still living in Oslo": "Sam lives in Oslo.",
    }
    model.dream = finding({line: {"fact": fact, "about": "Sam"} for line, fact in claims.items()})
    model.Reconciliation = advising("replaces", "Bergen", "Oslo")
    group = sam.does(lambda world, dm: world.group())
    conflicts = []
    for speaker, line in zip(("Sam", "Ana", "Sam"), claims, strict=True):
        sam.does(lambda world, dm, speaker=speaker, line=line: world.say(speaker, group, line))
        await sam.dreams()
        conflicts.append(sam.does(lambda world, dm: open_conflicts(world.db, world.gate("Wren", group))))

    assert [[side.told_by for pair in each for side in pair] for each in conflicts] == [
        [],
        ["Sam", "Ana"],
        [],
    ]


async def test_a_goal_has_a_due_date_and_later_an_outcome(sam, model):
    model.dream = finding(
        {
            "My exam is tomorrow": {"goal": "Sam has an exam tomorrow."},
            "I passed the exam": {"goal": "Sam passed the exam.", "outcome": "done"},
        }
    )
    model.Reconciliation = advising("replaces", "passed", "held")
    for line in ("My exam is tomorrow", "I passed the exam"):
        sam.says(line)
        await sam.dreams()

    plan, result = sam.held(MemoryKind.GOAL)
    assert (plan.text, plan.outcome, plan.active) == ("Sam has an exam on 2 March 2026.", Outcome.OPEN, False)
    assert (result.outcome, result.active) == (Outcome.DONE, True)


async def test_reflection_draws_a_portrait_and_insights_at_most_daily_and_erasure_reaches_them(sam, model):
    reflection = {
        "portrait": "Sam has a dog, Biscuit. Sam lives in Paris.",
        "insights": [{"memories": [1, 2], "insight": "Sam fills the house with animals."}],
    }
    model.Reflection = lambda asked: json.dumps(reflection)
    dog, _ = sam.says("My dog is called Biscuit", "My cat is called Pepper")
    await sam.dreams()
    fact = sam.held()[0]
    for _ in range(3):
        sam.does(lambda world, dm: note_recalled(world.db, world.mind("Wren", dm), [fact.id], world.now))
    sam.says("My hen is called Dot")
    await sam.dreams()

    insight, portrait = sam.held(MemoryKind.INSIGHT)
    assert (insight.text, insight.provenance) == ("Sam fills the house with animals.", Provenance.INFERRED)
    assert (portrait.text, portrait.form) == ("Sam has a dog, Biscuit.", Form.PORTRAIT)

    sam.does(lambda world, dm: world.erase(dog))
    assert sam.held(MemoryKind.INSIGHT) == []
    sam.says("My pig is called Bo")
    await sam.installation.dreams.dream(asked=True)
    assert len(model.prompts("Reflection")) == 1


async def test_every_stage_dates_an_evening_by_the_persons_own_clock(sam, model):
    sam.does(lambda world, dm: set_zone(world.db, dm.circle.person, ZoneInfo("America/Chicago")))
    sam.world.now = datetime(2027, 3, 5, 1, 30, tzinfo=UTC)
    liked = ["tea", "green tea", "jazz", "chess", "rowing", "maps"]
    model.dream = finding({f"I like {each}": f"Sam likes {each}." for each in liked})
    sam.says(*(f"I like {each}" for each in liked))

    await sam.dreams()

    dated = {each.purpose for each in model.asked if "4 March 2027" in each.last}
    assert dated >= {"Reconciliation", "Reflection"}
    assert not any("5 March 2027" in each.last for each in model.asked)
