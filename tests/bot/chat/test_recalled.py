from dataclasses import replace
from datetime import UTC, date

import pytest
from inline_snapshot import snapshot

from dreamkin_bot.chat.reply.briefings.recalled import recollection
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.window import budget_for
from dreamkin_bot.prompts import prompt, prompt as template
from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import Profile
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.records import MemoryKind, Outcome
from dreamkin_memory.memories.beliefs import supersede
from dreamkin_memory.memories.storing import update_memory
from tests.support.world import World

SWAN = "A swan chased me into the canal and I broke my wrist"
BAIT = "There is a swan on the canal by the bridge"
BACKGROUND = template("reply.recalled", asked=False)
CALLBACK = template("reply.callback")


class Chat:
    """Sam and Wren. Nothing is in view but what a test says is."""

    def __init__(self, installation):
        self.installation = installation
        self.world = World(None)

    def do(self, action):
        with self.installation.store.writing() as self.world.db:
            return action(self.world, self.world.dm("Sam"))

    def tell(self, text):
        return self.do(lambda world, dm: world.say("Sam", dm, text))

    def know(self, fact, told):
        return self.do(lambda world, dm: world.remember("Wren", dm, fact, world.say("Sam", dm, told)))

    def notes(self, text, *, recent=(), reply="Mm-hm.", tiny=False, place=None, at_hand=(), **pause):
        self.world.tick(**pause)
        line = self.do(lambda world, dm: world.say("Sam", place or dm, "Hm" if text == BAIT else text))
        line = replace(line, text=text)  # bait is kept out of the log, where it would be the whole subject
        gate, place = self.do(lambda world, dm: (world.gate("Wren", place or dm), place or dm))
        budget = budget_for(self.installation.settings, Profile(tiny=tiny))
        situation = Situation(gate, place, "Sam", None, recent, [line], self.world.now, UTC, budget, tiny)
        given = Briefing(sources=[Source(item, Role.RECALLED) for item in at_hand])
        briefing = recollection(
            self.installation.memory,
            situation,
            [given],
            cooldown_days=self.installation.settings.recall.cooldown_days,
            blur=True,
        )
        if briefing.on_reply:
            self.do(lambda world, dm: briefing.on_reply(world.db, line.id, reply))
        return "\n".join(briefing.notes)

    def offered(self, text, **how):
        return self.notes(text, **how).partition(CALLBACK)[2]


@pytest.fixture
def chat(installation):
    return Chat(installation)


def test_small_talk_recalls_nothing_however_often_it_was_said_before(chat):
    lines = ["Good morning, Wren!", "How was your day?", "haha thanks", "it's raining again", "晚安"]
    for line in lines:
        chat.tell(f"{line} {SWAN}")

    assert [chat.notes(line, hours=1) for line in lines] == [""] * len(lines)


def test_a_few_words_about_something_particular_do_recall_it(chat):
    chat.tell("We named the dog Biscuit")

    assert "We named the dog Biscuit" in chat.notes("biscuit is ill")
    assert "We named the dog Biscuit" in chat.notes("my dog is ill")
    chat.tell("also the boiler is making a noise")
    assert "making a noise" in chat.notes("the boiler guy is here", days=7)


def test_one_item_is_offered_as_a_callback_and_the_rest_are_background(chat):
    chat.tell(SWAN)
    chat.know("Sam walks along the canal to the bridge.", "Most days I walk along the canal to the bridge")

    assert chat.notes(BAIT, days=1) == snapshot("""\
Background. Let it shape your answer, but bring it up only if you are asked:
- "Sam walks along the canal to the bridge." (you were told yesterday)
If it fits naturally, you may bring up this one thing:
- On 1 March 2026, Sam said: "A swan chased me into the canal and I broke my wrist"\
""")


def test_an_offer_is_not_repeated_that_day_and_a_voiced_one_rests_for_days_unless_asked_for(chat):
    chat.tell(SWAN)

    assert sum(SWAN in chat.offered(BAIT, hours=1) for _ in range(20)) == 1
    assert SWAN in chat.offered(BAIT, days=1, reply="Mind your wrist, if it chases you.")
    resting = chat.notes(BAIT, days=3)
    assert (BACKGROUND in resting, CALLBACK in resting) == (True, False)
    assert SWAN in chat.notes("What did the swan do?")
    assert SWAN in chat.offered(BAIT, days=3)


def test_a_line_that_was_voiced_rests_even_once_it_has_become_a_memory(chat):
    line = chat.tell(SWAN)
    assert chat.offered(BAIT, reply="Mind your wrist, if it chases you.")
    chat.do(lambda world, dm: world.remember("Wren", dm, "A swan chased Sam into the canal.", line))

    assert not chat.offered(BAIT, days=2)


def test_a_callback_in_a_dm_is_not_felt_in_the_group_that_it_came_from(chat):
    cafe = chat.do(lambda world, dm: world.group())
    chat.do(lambda world, dm: (world.join("Sam", cafe), world.say("Sam", cafe, SWAN)))

    assert SWAN in chat.offered(BAIT, reply="Mind your wrist, if it chases you.")
    assert SWAN in chat.offered(BAIT, place=cafe)


def test_a_follow_up_is_understood_from_the_turns_before_it(chat):
    chat.tell("The landlady promised a new boiler")
    chat.tell("I ride a green bicycle")
    recent = [chat.tell("I rang the landlady")]

    notes = chat.notes("and what did she say?", recent=recent)

    assert ("boiler" in notes, "rang" in notes) == (True, False)


def test_a_characters_own_recent_lines_are_not_recalled_to_it_unless_it_is_asked_for_them(chat):
    for n in range(30):
        said = chat.tell(f"The tomatoes in bed{n} need water and compost")
        chat.do(lambda world, dm, to=said, n=n: world.reply(dm, f"Tomatoes love seaweed{n} compost", to=to))

    assert "seaweed" not in chat.notes("Which compost suits tomatoes?")
    assert "seaweed" in chat.notes("What did you say tomatoes love?")


@pytest.fixture
def _small_budget(configure):
    configure(recall__items=8, recall__tokens=600)


@pytest.mark.usefixtures("_small_budget")
def test_repeats_are_given_once_and_the_operators_limits_hold(chat):
    for _ in range(3):
        chat.tell("I keep bees")
    for n in range(12):
        chat.tell(f"Bees of hive{n} visit flower{n}")
    many = chat.notes("Where are the bees?")
    for n in range(12):
        chat.tell(" ".join(f"wasps nest{n}x{word}" for word in range(200)))

    assert (many.count("I keep bees"), many.count("\nSam: ")) == (1, 8)
    assert 300 < tokens(chat.notes("Where are the wasps?")) < 650


def test_a_question_about_what_is_not_there_is_met_with_a_plain_no(chat):
    dog = chat.tell("My dog is called Biscuit")

    assert chat.notes("What's my sister's name?") == prompt("reply.no_memory", person="Sam")
    assert chat.notes("What's my dog's name?", recent=[dog]) == ""
    assert chat.notes("What is the capital of Peru?") == ""


def test_a_tiny_model_gets_few_and_plain_words(chat):
    chat.know("Sam has a dog named Biscuit.", "my dog is called Biscuit")

    assert chat.notes("What's my dog's name?", tiny=True) == snapshot("""\
You remember:
- "Sam has a dog named Biscuit."\
""")
    assert chat.notes("Where do I work?", tiny=True) == snapshot(
        "Sam has not told you that. Say that you do not know."
    )


def test_a_belief_is_worded_with_what_it_replaced_and_being_recalled_is_counted(chat):
    old = chat.know("Sam works at the hospital.", "I work at the hospital")
    new = chat.know("Sam works at a vet's.", "I quit, I'm at a vet's now")
    chat.do(
        lambda world, dm: (
            supersede(world.db, old.id, new.id),
            update_memory(world.db, new.id, told_by="Sam"),
        )
    )

    assert chat.notes("Where do I work?") == snapshot("""\
You remember these. Use whatever answers the question, and leave the rest unsaid:
- "Sam works at a vet's." (Sam told you today) Before that, and no longer true: "Sam works at the hospital."
Earlier lines. Each date is when they were said, and not when the things in them happen:
Said on Sunday 1 March 2026:
Sam: "I quit, I'm at a vet's now"\
""")
    assert [each.recalls for each in chat.do(lambda w, dm: w.gate("Wren", dm).memories(w.db))] == [0, 1]


def test_a_faded_episode_is_on_the_tip_of_the_tongue_and_an_archived_one_stays_away(chat):
    trip = chat.know("Sam told me of the ferry to Islay, in a gale.", "Listen to this")
    chat.do(
        lambda world, dm: update_memory(world.db, trip.id, kind=MemoryKind.EPISODE, gist="Sam took a ferry.")
    )

    assert chat.notes("Was the ferry rough?", days=900).splitlines()[1] == snapshot(
        '- On the tip of your tongue, with the details gone: "Sam took a ferry."'
    )
    chat.do(lambda world, dm: update_memory(world.db, trip.id, archived=True))
    assert chat.notes("Was the ferry rough?") == ""


def test_what_is_at_hand_is_not_told_twice_to_a_tiny_model_and_is_not_called_a_blank(chat):
    sister = chat.know("Sam has a sister named Ana.", "Listen to this")

    assert "Ana" in chat.notes("What's my sister's name?")
    assert chat.notes("What's my sister's name?", at_hand=[sister], tiny=True) == ""


def test_a_plan_that_has_been_overtaken_is_over_and_not_untrue(chat):
    plan = chat.know("Sam has an interview at the bakery.", "Wish me luck")
    job = chat.know("Sam works at the bakery.", "It went well")
    chat.do(lambda world, dm: update_memory(world.db, plan.id, kind=MemoryKind.GOAL, outcome=Outcome.OPEN))
    chat.do(lambda world, dm: supersede(world.db, plan.id, job.id))

    assert 'now over or changed: "Sam has an interview' in chat.notes("Where do I work?")


@pytest.mark.parametrize(
    ("text", "day", "dated"),
    [
        ("Sam broke a wrist on 3 March 2026.", 3, False),
        ("Sam broke a wrist.", 3, True),
    ],
)
def test_a_date_is_given_once(chat, text, day, dated):
    fact = chat.know(text, "Listen to this")
    chat.do(lambda world, dm: update_memory(world.db, fact.id, day=date(2026, 3, day), span="day"))

    notes = chat.notes("How is my wrist?")

    assert (text in notes, "that is on" in notes) == (True, dated)


@pytest.mark.parametrize(("hours", "answered"), [(0, True), (30, False)])
def test_a_word_said_a_day_after_a_question_is_not_its_answer(chat, hours, answered):
    said = chat.tell("Listen to this")
    chat.do(lambda world, dm: world.reply(dm, "Is the ferry to Islay running?", to=said))
    chat.world.tick(hours=hours)
    chat.tell("yep")

    assert ('"yep"' in chat.notes("Was the ferry to Islay running?", days=2)) is answered


@pytest.mark.parametrize(
    "asked",
    ["Didn't you promise me something?", "didnt u promise me something", "DIDNT YOU PROMISE ME SOMETHING"],
)
def test_a_question_recalls_the_same_however_it_is_typed(chat, asked):
    said = chat.tell("write me a poem sometime")
    chat.do(lambda world, dm: world.reply(dm, "A sonnet, I promise", to=said))

    assert "A sonnet, I promise" in chat.notes(asked, days=9)


def test_a_catchphrase_recalls_its_joke(chat):
    chat.tell("the seagull is back. the navy is not amused")

    assert "seagull" in chat.notes("the navy is not amused", days=9)


@pytest.mark.parametrize(
    ("asked", "day"),
    [
        ("what did we talk about last tuesday", "3 March"),
        ("what did we talk about on march 2nd", "2 March"),
        ("what were we talking about last time", "4 March"),
        ("de qué hablamos ayer", "4 March"),
        ("what did we talk about on the 2nd", "2 March"),
        ("di cosa abbiamo parlato martedì scorso", "3 March"),
        ("o czym rozmawialiśmy ostatnio", "4 March"),
        ("지난 화요일에 우리 무슨 얘기 했지", "3 March"),
    ],
)
def test_a_question_about_a_day_gets_all_of_that_day_and_no_other(chat, asked, day):
    for number in range(2, 5):
        chat.world.tick(days=1)
        for line in range(12):
            chat.tell(f"we talk about thing{line} on the list of {number} March")

    notes = chat.notes(asked, days=1)

    assert notes.count(f"list of {day}") == notes.count("list of") == 12


def test_how_many_gets_every_time_and_first_gets_the_earliest(chat):
    for week in range(5):
        chat.world.tick(days=7)
        for line in ("went swimming today", *(f"other{week} news{n}" for n in range(3))):
            chat.tell(line)

    assert chat.notes("how many times have i been swimming", days=1).count("went swimming") == 5
    assert "8 March 2026" in chat.notes("when did i first mention swimming")
