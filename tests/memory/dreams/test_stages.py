"""The stages of a dream, each alone: no store and no model."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from dreamkin_memory.dreams.batching import Passage, SceneBatch, Zones
from dreamkin_memory.dreams.stages import associate, extract, reconcile, refine
from dreamkin_memory.dreams.stages.consolidate import Proposal, consolidation
from dreamkin_memory.dreams.stages.fade import fade
from dreamkin_memory.dreams.stages.second_look import Finding
from dreamkin_memory.dreams.stages.validate import Validator
from dreamkin_memory.language.date_rewriting import pin_all_down, pin_down
from dreamkin_memory.language.dates import When, resolve
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import (
    Consent,
    Form,
    Memory,
    MemoryKind,
    Message,
    Outcome,
    Provenance,
    Speaker,
)
from dreamkin_memory.memories.strength import as_recalled, strength

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)  # a Wednesday
WREN, OTTO = Mind(1, 1, 1, "Wren"), Mind(2, 2, 1, "Otto")
SPEAKERS = {"Sam": Speaker("Sam", person=1), "Wren": Speaker("Wren", character=1)}


def sitting_of(*lines, mind=WREN):
    said = [
        Message(n, 1, 1, 1, 1, SPEAKERS[name], text, NOW, None, None, Consent.GIVEN)
        for n, (name, text) in enumerate((line.split(": ", 1) for line in lines), start=1)
    ]
    return SceneBatch((mind,), (Passage(1, 1, tuple(said)),))


def test_the_schema_lets_a_model_write_one_episode_for_each_scene_and_witness():
    batch = replace(sitting_of("Sam: hi", "Sam: long day", "Wren: Oh no."), minds=(WREN, OTTO))

    schema = consolidation(batch, Zones(UTC, {})).answer_type.model_json_schema()

    assert schema["properties"]["episodes"]["maxItems"] == 2


def test_an_empty_answer_is_one_but_an_answer_in_another_form_is_not():
    assert Proposal.model_validate_json("{}").facts == []
    with pytest.raises(ValueError, match="facts"):
        Proposal.model_validate_json('{"memories": ["Sam has a dog."]}')


def validated(proposal, *lines, mind=WREN):
    batch = sitting_of(*lines, mind=mind)
    validator = Validator(Proposal.model_validate({"facts": []} | proposal), mind, batch, Zones(UTC, {}))
    return validator.verdict({})  # as for a tiny model, or when the second look gives no answer


def fact_from(said, fact, mind=WREN, things=(), **fields):
    proposed = {"line": 1, "quote": said.split(": ", 1)[1], "fact": fact, "significance": 3} | fields
    named = [{"name": name, "kind": "thing"} for name in things]
    verdict = validated({"facts": [proposed], "things": named}, said, mind=mind)
    assert len(verdict.kept) + len(verdict.doubted) + len(verdict.dropped) == 1
    return verdict.kept[0] if verdict.kept else None


DOG = "Sam: My dog is called Biscuit"
UNSOUND = {
    "no such line": (DOG, "Sam has a dog.", {"line": 9, "quote": "I have a dog"}),
    "false quote": (DOG, "Sam has a dog.", {"quote": "my cat is called Biscuit"}),
    "new name": (DOG, "Sam has a dog named Rex.", {}),
    "new name in front": (DOG, "Rex is Sam's dog.", {"things": ["Rex"]}),
    "new number": (DOG, "Sam has 4 dogs.", {}),
    "new number in words": (DOG, "Sam has three dogs.", {}),
    "unrelated": (DOG, "Sam plays the cello.", {}),
    "copied": (DOG, "My dog is called Biscuit.", {}),
    "copied with its label": (DOG, "Sam: dog is called Biscuit", {}),
    "the character's word": ("Wren: You live in Oslo", "Sam lives in Oslo.", {}),
    "the character's word, by way of itself": ("Wren: You live in Oslo", "Wren knows Sam is in Oslo.", {}),
    "role-play": ("Sam: I am a dragon", "Sam is a dragon.", {"stance": "pretend"}),
    "a what-if": (
        "Sam: Well. If I were rich I'd own a castle",
        "Sam owns a castle.",
        {"quote": "own a castle"},
    ),
    "a new German name": ("Sam: Mein Hund heißt Keks", "Sam hat einen Hund namens Bello.", {}),
    "a new Chinese name": ("Sam: 我的猫叫小白", "Sam的猫叫大黄。", {"things": ["大黄"]}),
}


@pytest.mark.parametrize(("said", "fact", "fields"), UNSOUND.values(), ids=UNSOUND)
def test_with_no_second_look_a_fact_that_its_line_does_not_bear_out_is_not_kept(said, fact, fields):
    assert fact_from(said, fact, **fields) is None


@pytest.mark.parametrize(
    ("said", "fact", "fields"),
    [
        ("Sam: Mein Dackel heißt Keks", "Sam hat einen Hund namens Keks.", {}),
        ("Sam: 我的猫叫小白今年三岁", "Sam的猫叫小白，3岁。", {"things": ["小白"]}),
        ("Sam: Я переехал в Москву", "Sam живёт в Москве.", {}),
        ("Sam: Trabajo en un hospital de Málaga", "Sam trabaja en un hospital de Malaga.", {}),
        ("Sam: I have two kids", "Sam has 2 kids.", {}),
        ("Sam: my sister lives in leeds", "Sam's sister lives in Leeds.", {}),
        ("Sam: Ana lives in Leeds", "Ana lives in Leeds.", {"about": "Ana"}),
        ("Sam: I got married today", "Sam got married on 4 March 2026.", {}),
        ("Wren: I love thunderstorms", "Wren loves thunderstorms.", {}),
    ],
)
def test_a_sound_fact_is_kept_in_any_language(said, fact, fields):
    assert fact_from(said, fact, **fields).text == fact


def test_a_memory_knows_how_it_was_come_by():
    firsthand = fact_from("Sam: I have asthma", "Sam has asthma.", vital=True)
    hearsay = fact_from("Wren: I heard Sam got asthma", "Sam has asthma.", mind=OTTO, about="Sam")
    read = fact_from("Sam: the paper says otters hold hands", "Otters sleep holding hands.", stance="read")

    assert (firsthand.provenance, firsthand.told_by, firsthand.exact) == (Provenance.TOLD, "Sam", True)
    assert hearsay.told_by == "Wren"
    assert hearsay.confidence < firsthand.confidence
    assert read.provenance is Provenance.READ


def test_a_date_in_another_language_is_resolved_and_kept_apart_from_when_it_was_said():
    when = {"said": "gestern", "english": "yesterday"}
    fact = fact_from("Sam: Ich habe gestern gekündigt", "Sam hat gestern gekündigt.", when=when)

    assert fact.text == "Sam hat gestern (2026-03-03) gekündigt."
    assert (fact.when.day, fact.said_at) == (date(2026, 3, 3), NOW)


@pytest.mark.parametrize("said", ["来週の金曜日", "el viernes de la semana que viene", "friday next week"])
def test_a_day_of_next_week_is_not_this_weeks_however_the_model_translates_it(said):
    fact = fact_from(f"Sam: exam {said}", "Sam has an exam.", when={"said": said, "english": "next Friday"})

    assert fact.when.day == date(2026, 3, 13)


def test_words_borrowed_from_an_uncited_line_make_that_line_a_source():
    fact = {"line": 2, "quote": "since 2019", "fact": "Sam has had lupus since 2019.", "significance": 4}

    (kept,) = validated({"facts": [fact]}, "Sam: I have lupus", "Sam: since 2019", "Sam: anyway").kept

    assert [line.text for line in kept.context] == ["I have lupus"]


def test_an_episode_keeps_no_words_that_would_be_false_tomorrow():
    told = "I heard that Sam packed yesterday to sail next Friday."
    episode = {"scene": 1, "witness": "Wren", "episode": told, "gist": "", "significance": 3}

    (kept,) = validated({"episodes": [episode]}, "Sam: packed yesterday, sailing next Friday").kept

    assert kept.text == "I heard that Sam packed on 3 March 2026 to sail on 6 March 2026."


def test_an_episode_cannot_rest_on_what_the_character_made_up():
    episode = {
        "scene": 1,
        "witness": "Wren",
        "episode": "I talked with Sam about rain in Oslo.",
        "gist": "",
        "significance": 3,
    }

    assert validated({"episodes": [episode]}, "Sam: such rain", "Wren: You live in Oslo").kept == []
    assert len(validated({"episodes": [episode]}, "Sam: such rain in Oslo").kept) == 1


@pytest.mark.parametrize(
    ("phrase", "ahead", "meant"),
    [
        ("last night", False, "on 3 March 2026"),
        ("the day after tomorrow", True, "on 6 March 2026"),
        ("two weeks ago", False, "in the week of 16 February 2026"),
        ("in 3 months", True, "in June 2026"),
        ("last year", False, "in 2025"),
        ("last Wednesday", False, "on 25 February 2026"),
        ("on Friday", True, "on 6 March 2026"),
        ("on Friday", False, "on 27 February 2026"),
        ("this weekend", True, "on 7 March 2026"),
        ("February 2nd", True, "on 2 February 2027"),
        ("last May", False, "in May 2025"),
        ("3 May 2019", False, "on 3 May 2019"),
        ("on the 20th", True, "on 20 March 2026"),
        ("by the 2nd", True, "on 2 April 2026"),
        ("on the 20th", False, "None"),
        ("4 weeks today", True, "on 1 April 2026"),
        ("the first saturday in july", True, "on 4 July 2026"),
        ("last friday of april", True, "on 24 April 2026"),
        ("Friday 20 March", True, "on 20 March 2026"),
        ("two days before Friday", True, "None"),
        ("the 3rd floor", True, "None"),
        ("29 February", True, "on 29 February 2028"),
        ("feb 29th", False, "on 29 February 2024"),
        ("31 February", True, "None"),
        ("some day", True, "None"),
    ],
)
def test_a_date_is_resolved_as_exactly_as_it_was_told(phrase, ahead, meant):
    assert str(resolve(phrase, NOW.date(), ahead=ahead)) == meant


def memory(
    number, text="Sam told me of a long walk by the river.", *, days=0, kind=MemoryKind.FACT, **fields
):
    said = NOW - timedelta(days=days)
    return replace(
        Memory(number, 1, 1, kind, text, Provenance.TOLD, 0.8, 0.4, said, said, about="Sam"), **fields
    )


def test_strength_falls_by_a_power_law_and_more_slowly_with_significance_and_use():
    old = memory(1, days=4000)

    assert strength(memory(1, days=16000), NOW) == pytest.approx(strength(old, NOW) / 2, rel=0.01)
    assert strength(replace(old, significance=1), NOW) > strength(old, NOW)
    assert strength(replace(old, recalls=5), NOW) > strength(old, NOW)


def test_who_said_it_fades_first_and_then_all_but_the_gist_unless_blurring_is_off():
    walk = memory(1, kind=MemoryKind.EPISODE, gist="a walk", told_by="Sam")

    seen = [as_recalled(walk, NOW + timedelta(days=days)) for days in (1, 50, 200)]

    assert [(each.told_by, each.text, each.vague) for each in seen] == [
        ("Sam", walk.text, False),
        (None, walk.text, False),
        (None, "a walk", True),
    ]
    assert as_recalled(walk, NOW + timedelta(days=200), blur=False) == seen[0]


def test_past_the_cap_the_weakest_are_merged_or_archived_and_what_is_exact_stays():
    exact = [
        memory(1, days=900, exact=True),
        memory(2, days=900, pinned=True),
        memory(3, days=900, kind=MemoryKind.GOAL, outcome=Outcome.OPEN, exact=True),
        memory(4, days=900, provenance=Provenance.SEEDED),
    ]
    faded = [memory(n, days=400 - n, kind=MemoryKind.EPISODE, gist=f"walk {n}") for n in (5, 6, 7)]

    fading = fade([*exact, *faded, memory(8, days=300), memory(9)], 6, NOW)

    assert [each.id for each in fading.archived] == [5, 6, 7, 8]
    assert [each.text for each in fading.merged] == ["walk 5; walk 6; walk 7"]


def test_a_wondering_links_distant_memories_and_is_marked_as_a_guess():
    active = [
        memory(1, "Sam grew up by the sea.", days=90),
        *(memory(n, "Sam swims daily.") for n in range(2, 7)),
    ]
    shown = associate.choose_distant(active, Random(0))
    guesses = {
        (1, 2): "I wonder if Sam swims for love of the sea.",
        (2, 3): "I wonder if Sam is fit.",
        (1, 3): "I wonder if it was Crete.",
    }
    answer = associate.Association(
        wonderings=[{"memories": cited, "wondering": text} for cited, text in guesses.items()]
    )

    (kept,) = associate.wonderings(answer, shown, active)

    assert (kept.text, kept.form, kept.provenance) == (guesses[1, 2], Form.WONDERING, Provenance.INFERRED)
    assert kept.confidence < 0.3


def test_an_insight_needs_two_sources_one_often_recalled_and_updates_a_similar_one():
    old = memory(4, "Sam unwinds through exercise.", kind=MemoryKind.INSIGHT)
    shown = [memory(1, "Sam swims.", recalls=3), memory(2, "Sam runs."), memory(3, "Sam bakes."), old]
    ideas = {
        (1,): "Sam loves water.",
        (2, 3): "Sam keeps busy.",
        (1, 2): "Sam unwinds through hard exercise.",
    }
    answer = refine.Reflection(
        portrait="", insights=[{"memories": cited, "insight": text} for cited, text in ideas.items()]
    )

    (thought,) = refine.thoughts(answer, shown, shown)

    assert (thought.new_memory.text, thought.replaces) == (ideas[1, 2], old)


def test_whoever_reconciles_sees_when_a_goal_is_due_and_so_can_tell_that_it_has_moved():
    goal = {"line": 1, "quote": "exam is on the 20th", "goal": "Sam has an exam.", "significance": 3}
    when = {"said": "on the 20th", "english": "the 20th"}
    claims = validated({"goals": [goal | {"when": when}]}, "Sam: My exam is on the 20th").kept

    assert "due on 20 March 2026" in reconcile.reconciliation(WREN, claims, UTC).turns[-1].text


def test_a_tiny_model_is_not_shown_what_someone_should_do_next():
    idle = ["I should get some sleep", "I really should tidy up", "I'd better go", "I'm off to bed"]
    telling = ["I should be starting at the bakery soon", "I have to go to Leeds for my job"]

    chosen = extract.telling_lines(sitting_of(*(f"Sam: {line}" for line in idle + telling)))

    assert [said for _, said in chosen] == telling


def test_a_starred_action_is_shown_to_a_tiny_model_only_in_a_story():
    batch = sitting_of("Sam: *i hide the ruby in the well*")
    played = replace(batch.passages[0], lines=tuple(replace(line, story=1) for line in batch.lines))

    assert extract.telling_lines(batch) == []
    assert extract.telling_lines(replace(batch, passages=(played,)))[0][1] == "i hide the ruby in the well"


@pytest.mark.parametrize(
    ("said", "written", "dated"),
    [
        ("sat", "Sam is satisfied, and runs sat.", "Sam is satisfied, and runs sat (2026-03-07)."),
        ("mon", "Sam has no money until Monday.", "Sam has no money until Monday."),
        ("heut", "Sam läuft heute.", "Sam läuft heute."),
        ("明日", "Ken明日行く。", "Ken明日 (2026-03-07)行く。"),
    ],
)
def test_a_date_never_lands_in_the_middle_of_a_word(said, written, dated):
    assert pin_down(written, said, When(date(2026, 3, 7)), NOW.date()) == dated


def text_kept(said, english, written, *, ahead):
    """What is kept of a fact that the second look has confirmed."""
    fact = {"line": 1, "quote": said, "fact": written, "significance": 3}
    proposal = Proposal(facts=[fact | {"when": {"said": said, "english": english, "ahead": ahead}}])
    validator = Validator(proposal, WREN, sitting_of(f"Sam: swim {said}"), Zones(UTC, {}))
    (kept,) = validator.verdict({0: Finding(None, ())}).kept
    return kept.text


@pytest.mark.parametrize(
    ("said", "english", "ahead", "written", "dated"),
    [
        ("yday", "yesterday", False, "Sam swam yesterday.", "Sam swam on 3 March 2026."),
        ("yday", "yesterday", False, "Sam moved on yesterday.", "Sam moved on on 3 March 2026."),
        ("tmrw", "tomorrow", True, "Sam will swim tomorrow.", "Sam will swim on 5 March 2026."),
        ("tmrw", "tomorrow", True, "It is tomorrow morning.", "It is tomorrow morning (2026-03-05)."),
        ("sat", "Saturday", False, "Sam swam on Saturday.", "Sam swam on 28 February 2026."),
        ("sunday", "Sunday", True, "Sam will swim on Sunday.", "Sam will swim on 8 March 2026."),
        ("nxt wk", "next week", True, "Sam swims next week.", "Sam swims in the week of 9 March 2026."),
        ("fri nxt wk", "Friday next week", True, "It is on Friday next week.", "It is on 13 March 2026."),
        (
            "sat",
            "Saturday",
            False,
            "Sam swam on Saturday and loved every minute.",
            "Sam swam on 28 February 2026 and loved every minute.",
        ),
        ("tmrw", "tomorrow", True, "It was moved to tomorrow.", "It was moved to tomorrow (2026-03-05)."),
        ("heut", "today", False, "Sam war heute im Bad.", "Sam war heute (2026-03-04) im Bad."),
        ("mñn", "tomorrow", True, "Sam va a nadar mañana.", "Sam va a nadar mañana (2026-03-05)."),
        ("wczor", "yesterday", False, "Sam pływał wczoraj.", "Sam pływał wczoraj (2026-03-03)."),
        (
            "la semana q viene",
            "next week",
            True,
            "Sam nada la semana que viene.",
            "Sam nada la semana que viene (2026-03-09).",
        ),
    ],
)
def test_a_time_that_was_typed_short_is_dated_where_it_is_spelt_out(said, english, ahead, written, dated):
    assert text_kept(said, english, written, ahead=ahead) == dated


@pytest.mark.parametrize(
    ("said", "english", "written"),
    [
        ("tmrw", "tomorrow", "Sam will swim."),
        ("fri", "Friday", "Sam swims on Friday nights."),
        ("fri", "Friday", "Sam swims on Fridays."),
        ("mon", "Monday", "Sam will ask for more money."),
        ("sa", "Saturday", "Sam schwimmt immer samstags."),
        ("sa", "Saturday", "Sam hat einen Hund."),
        ("samstag", "Saturday", "Sam schwimmt immer samstags."),
        ("saturday", "Saturday", "Sam swims every week on Saturday."),
        ("sat", "Saturday", "Sam swims on Saturday every other week."),
        ("sat", "Saturday", "Sam always has fish and chips on Saturday."),
        ("sat", "Saturday", "Sam flies on Saturday 7 March for two weeks."),
        ("nxt sat", "next Saturday", "Sam swam on Saturday and races next Saturday."),
        ("sat", "Saturday", "Sam swims on Saturday, 7 March."),
        ("7 march", "7 March", "Sam swims on Saturday 7 March."),
        ("3. dez", "3 December", "Sam feiert am 3. Dezember."),
    ],
)
def test_words_that_may_be_a_habit_or_another_time_are_left_alone(said, english, written):
    assert text_kept(said, english, written, ahead=True) == written


@pytest.mark.parametrize(
    ("written", "dated"),
    [
        ("Sam moved about five years ago.", "Sam moved about five years ago (as of 4 March 2026)."),
        ("Sam moved twenty-five years ago.", "Sam moved twenty-five years ago (as of 4 March 2026)."),
        ("It was moved to tomorrow (2026-03-01).", "It was moved to tomorrow (2026-03-01)."),
        ("Sam liked the fair he went to yesterday.", "Sam liked the fair he went to on 3 March 2026."),
        ("Sam moved 4-5 months ago.", "Sam moved 4-5 months ago (as of 4 March 2026)."),
        ("Mia came over three days ago.", "Mia came over three days ago (as of 4 March 2026)."),
        (
            "Sam left a few years ago, and came back yesterday.",
            "Sam left a few years ago (as of 4 March 2026), and came back on 3 March 2026.",
        ),
        ("Sam moved five years ago.", "Sam moved in 2021."),
        ("Last year was hard for Sam.", "2025 was hard for Sam."),
    ],
)
def test_a_vague_time_stays_vague_when_it_is_dated(written, dated):
    assert pin_all_down(written, NOW.date()) == dated


@pytest.mark.parametrize(
    ("said", "english", "ahead", "day"),
    [
        ("nye", "New Year's Eve", True, date(2026, 12, 31)),
        ("by Halloween", "by Halloween", True, date(2026, 10, 31)),
        ("on christmas eve", "on Christmas Eve", False, date(2025, 12, 24)),
        ("an Silvester", "on New Year's Eve", True, date(2026, 12, 31)),
        ("en Navidad", "at Christmas", False, date(2025, 12, 25)),
        ("圣诞节", "Christmas", True, date(2026, 12, 25)),
        ("на Рождество", "at Christmas", True, date(2027, 1, 7)),
        ("до Рождества!", "by Christmas", True, date(2027, 1, 7)),
        ("в канун Рождества", "on Christmas Eve", True, date(2027, 1, 6)),
        ("クリスマスに", "at Christmas", True, date(2026, 12, 25)),
        ("на Різдво", "at Christmas", True, None),
        ("除夕", "New Year's Eve", True, None),
        ("no dia dos namorados", "on Valentine's Day", True, None),
        ("véspera de natal", "Christmas Eve", True, date(2026, 12, 24)),
        ("zwei wochen vor weihnachten", "two weeks before Christmas", True, None),
        ("after christmas", "after Christmas", True, None),
        ("chinese new years eve", "Chinese New Year's Eve", True, None),
    ],
)
def test_a_holiday_is_a_date_if_it_is_all_that_is_said_of_when(said, english, ahead, day):
    when = {"said": said, "english": english, "ahead": ahead}

    assert fact_from(f"Sam: big party {said}", "Sam has a big party.", when=when).when == (day and When(day))
