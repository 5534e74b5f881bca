import asyncio
import threading

import pytest

from dreamkin_bot.config.chat_sections import AccessSettings
from dreamkin_bot.platforms.adapter import DeliveryError
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin, Venue
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.worker import CANNOT_ANSWER
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.rooms import Room
from dreamkin_memory.privacy.erasure import erase, messages_where
from dreamkin_memory.store.tables.conversations import messages
from tests.support.waiting import until
from tests.support.wire import Wire

pytestmark = pytest.mark.both_databases


@pytest.fixture
def wire(installation):
    installation.settings = installation.settings.model_copy(update={"access": AccessSettings(everyone=True)})
    return Wire(installation)


def latest_line(asked):
    return asked.last.splitlines()[-1]


async def test_a_slow_place_holds_up_no_other_and_answers_what_came_meanwhile(wire, model):
    release = threading.Event()
    model.reply = lambda asked: (
        (latest_line(asked) != "first" or release.wait(30)) and f"re {latest_line(asked)}"
    )
    await wire.say("Sam", "first")
    await until(lambda: model.asked)
    await wire.say("Sam", "second")
    await wire.say("Ana", "hello")
    await until(lambda: wire.sent)
    release.set()
    await wire.dispatcher.settle()

    assert wire.sent == [("Ana", "re hello"), ("Sam", "re second")]


async def test_a_message_delivered_twice_is_answered_once(wire):
    for _ in range(2):
        await wire.say("Sam", "hello", outside_id="7")
        await wire.dispatcher.settle()

    assert len(wire.sent) == 1


async def test_with_the_model_down_the_person_is_told_once_and_answered_when_it_is_back(wire, model):
    model.down = True
    for text in ("are you there?", "hello?"):
        await wire.say("Sam", text)
        await wire.dispatcher.settle()
    await wire.later()
    assert wire.sent == [("Sam", CANNOT_ANSWER)]

    model.down = False
    await wire.later()

    assert wire.sent[1:] == [("Sam", "Mm-hm.")]
    assert model.asked[-1].last.endswith("are you there?\nhello?")


async def test_a_message_accepted_before_a_crash_is_answered_after_it(wire):
    await wire.say("Sam", "hello")
    await wire.dispatcher.stop()
    assert wire.sent == []

    wire.restart()
    await wire.later()

    assert wire.sent == [("Sam", "Mm-hm.")]


async def test_a_delivery_resumes_at_the_part_that_failed_without_asking_the_model_again(wire, model):
    model.reply = lambda asked: f"{'a' * 90} {'b' * 90}"
    wire.faults = [None, DeliveryError("timed out")]
    await wire.say("Sam", "hello")
    await wire.dispatcher.settle()

    wire.restart()
    await wire.later()

    assert [text for _, text in wire.sent] == ["a" * 90, "b" * 90]
    assert len(model.asked) == 1


async def test_a_final_refusal_is_not_retried_and_blocks_nothing(wire, model):
    model.reply = lambda asked: f"re {latest_line(asked)}"
    wire.faults = [DeliveryError("blocked", final=True)]
    for text in ("one", "two"):
        await wire.say("Sam", text)
        await wire.dispatcher.settle()
    await wire.later()

    assert wire.sent == [("Sam", "re two")]


async def test_a_draft_is_thrown_away_if_its_prompt_held_something_erased_meanwhile(
    wire, model, installation
):
    await wire.say("Sam", "I have lupus")
    await wire.dispatcher.settle()

    def erase_then_answer(asked):
        with installation.store.writing() as db:
            erase(db, messages_where(db, messages.c.text == "I have lupus"), installation.clock())
        return "You have lupus." if "lupus" in asked.text else "I don't know."

    model.reply = erase_then_answer
    await wire.say("Sam", "What do I have?")
    await wire.dispatcher.settle()

    assert wire.sent[1:] == [("Sam", "I don't know.")]


async def test_two_processes_attending_to_one_place_give_one_reply(wire, model, installation):
    pipeline, other = installation.pipeline, Installation.open()
    origin = Origin(Address("wire", "Sam"), "Sam", Address("wire", "Sam"))
    place = (await pipeline.hear(Incoming(origin, "hello", installation.clock()))).place

    await asyncio.gather(pipeline.finish(place, wire), other.pipeline.finish(place, wire))
    await other.close()

    assert (len(model.asked), set(wire.sent)) == (1, {("Sam", "Mm-hm.")})


async def test_a_reply_that_is_unsent_when_its_audience_widens_is_never_sent(wire, model):
    group, topic = Address("wire", "group"), Address("wire", "topic")

    def origin(place, *readers):
        venue = Venue("cafe", Room(group, group, frozenset(readers)))
        venue = venue if place == group else Venue("cafe", venue.room, (group, venue))
        return Origin(Address("wire", "Sam"), "Sam", place, venue=venue, admin=True)

    for place in (group, topic):
        await wire.dispatcher.run_command(Invocation(origin(place), "admin place", {"action": "on"}))
    wire.faults = [DeliveryError("timed out")]
    await wire.dispatcher.hear(Incoming(origin(topic), "Wren, between us", wire.installation.clock()))
    await wire.dispatcher.settle()
    await wire.dispatcher.survey({group: origin(group, "public").venue})
    await wire.later()

    assert len(model.asked) == 1
    assert "Who can read cafe has changed" in wire.sent[0][1]
    assert ("topic", "Mm-hm.") not in wire.sent
