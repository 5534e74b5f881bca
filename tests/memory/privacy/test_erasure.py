import pytest
from hypothesis import given, strategies as st

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.memories.lesson_bearing import Bearing
from dreamkin_memory.memories.lessons import teach
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.memories.summaries import extend_summary
from dreamkin_memory.memories.traces import explain_last_reply
from dreamkin_memory.privacy.erasure import preview_erasure, revise_message
from tests.support.stored import everything_stored
from tests.support.world import World

pytestmark = pytest.mark.both_databases


def test_erasing_a_message_takes_its_reply_its_memories_and_theirs(world):
    dm = world.dm("Sam")
    kept = world.say("Sam", dm, "I like tea")
    secret = world.say("Sam", dm, "I have lupus")
    world.reply(dm, "I'm so sorry.", to=secret)
    fact = world.remember("Wren", dm, "Sam is ill.", secret)
    world.remember("Wren", dm, "Sam copes by drinking tea.", fact, kept)

    world.erase(secret)

    assert world.known_to("Wren", dm) == {"I like tea"}


def test_a_later_reply_loses_only_the_erased_words_that_it_repeats(world):
    dm = world.dm("Sam")
    secret = world.say("Sam", dm, "I have lupus and I drink tea")
    question = world.say("Sam", dm, "Which tea should I buy?")
    echo = world.reply(dm, "With lupus, go gently.", to=question, recent=[secret])
    world.reply(dm, "As I said: lupus.", to=question, recent=[echo])
    world.reply(dm, "Green tea, Sam.", to=question, recent=[secret, echo])

    world.erase(secret)

    assert world.known_to("Wren", dm) == {
        "Which tea should I buy?",
        "With […], go gently.",
        "As I said: […].",
        "Green tea, Sam.",
    }
    assert explain_last_reply(world.db, world.gate("Wren", dm), dm.id).withheld == 1


def test_erasing_in_a_group_reaches_a_dm_reply_that_borrowed_the_memory(world):
    group, dm = world.group(), world.dm("Sam")
    world.join("Sam", group)
    news = world.say("Ana", group, "I am moving to Tromsø")
    memory = world.remember("Wren", group, "Ana is moving to Tromsø.", news)
    world.reply(dm, "She is off to Tromsø!", to=world.say("Sam", dm, "Any news?"), recalled=[memory])

    world.erase(news)

    assert world.known_to("Wren", dm) == {"Any news?", "She is off to […]!"}


def test_the_last_summary_from_before_an_erased_line_takes_over(world):
    dm = world.dm("Sam")
    gate = world.gate("Wren", dm)
    lines = [world.say("Sam", dm, text) for text in ("one", "two", "three")]
    for line in lines:
        extend_summary(world.db, gate.mind, gate.summary(world.db, dm.id), [line], f"up to {line.text}")

    world.erase(lines[1])

    assert gate.summary(world.db, dm.id).text == "up to one"


def test_nothing_can_be_built_on_a_message_erased_since_it_was_read(world):
    dm = world.dm("Sam")
    read_earlier = world.say("Sam", dm, "I have lupus")
    world.erase(read_earlier)

    with pytest.raises(StaleSourceError):
        world.remember("Wren", dm, "Sam has lupus.", read_earlier)


def test_a_preview_changes_nothing_and_foretells_the_erasure(world):
    dm = world.dm("Sam")
    secret = world.say("Sam", dm, "I have lupus")
    world.remember("Wren", dm, "Sam has lupus.", secret)
    before = everything_stored(world.db)

    foretold = preview_erasure(world.db, [secret.id])

    assert everything_stored(world.db) == before
    assert world.erase(secret).kinds == foretold.kinds
    assert len(foretold.kinds) == 2


def test_mending_a_typo_keeps_the_reply_but_not_what_was_remembered(world):
    dm = world.dm("Sam")
    said = world.say("Sam", dm, "I adopted a dgo")
    world.reply(dm, "Congratulations!", to=said)
    world.remember("Wren", dm, "Sam adopted a pet.", said)

    revise_message(world.db, said.id, "I adopted a dog", world.now)

    assert world.known_to("Wren", dm) == {"I adopted a dog", "Congratulations!"}


def test_a_lesson_that_loses_its_first_telling_is_kept_in_the_words_of_the_next(world):
    group = world.group()
    mind = world.mind("Wren", group)
    given = [
        world.say(name, group, text)
        for name, text in [("Ida", "No silly puns or riddles"), ("Olive", "No puns or riddles")]
    ]
    first = teach(world.db, mind, given[0], [], {}).lesson
    assert teach(world.db, mind, given[1], [], {first.id: Bearing.REPEATS}).lesson.times == 2

    world.erase(given[0])

    assert [each.text for each in world.gate("Wren", group).memories(world.db)] == ["No puns or riddles"]


def test_erasing_a_memory_along_with_its_source_does_not_bar_its_other_sources(world):
    dm = world.dm("Sam")
    secret, other = world.say("Sam", dm, "I have lupus"), world.say("Sam", dm, "I like tea")

    world.erase(world.remember("Wren", dm, "Lupus and tea came up.", secret, other), secret)

    assert barred_to(world.db, world.mind("Wren", dm).id) == set()


STEPS = st.tuples(
    st.sampled_from(["say", "reply", "remember", "summarise"]),
    st.lists(st.integers(0, 99), min_size=1, max_size=3),
)


@given(st.lists(STEPS, min_size=4, max_size=20), st.integers(0, 99))
def test_an_erased_word_is_left_in_no_table_and_other_peoples_words_all_are(store, steps, choice):
    """Each message holds a word of its own, and everything derived repeats all the words of its sources."""
    with store.writing() as db:
        world = World(db)
        dm = world.dm("Sam")
        gate = world.gate("Wren", dm)
        said = [world.say("Sam", dm, "word0x")]
        items = list(said)
        for step, (action, picks) in enumerate(steps, start=1):
            sources = [items[pick % len(items)] for pick in picks]
            echo = " ".join(dict.fromkeys(word for source in sources for word in source.text.split()))
            if action == "say":
                said.append(world.say("Sam", dm, f"word{step}x"))
                items.append(said[-1])
            elif action == "reply":
                items.append(world.reply(dm, echo, to=said[-1], recalled=sources))
            elif action == "remember":
                items.append(world.remember("Wren", dm, echo, *sources))
            else:
                earlier = gate.summary(db, dm.id)
                text = f"{earlier.text if earlier else ''} {said[-1].text}"
                extend_summary(db, gate.mind, earlier, said[-1:], text)
        erased = said.pop(choice % len(said))

        world.erase(erased)

        stored = everything_stored(db)
        assert erased.text not in stored
        assert all(message.text in stored for message in said)
        db.rollback()
