"""What a stream does when the conversation changes, a process dies, or the roles are apart."""

import asyncio
import io
import logging
from datetime import timedelta
from itertools import count

import pytest
from redis import Redis
from rich.console import Console
from sqlalchemy import select

import dreamkin
from dreamkin_bot import console
from dreamkin_bot.chat import streaming
from dreamkin_bot.cli.reply_printer import ReplyPrinter
from dreamkin_bot.platforms.adapter import Capabilities, DeliveryError
from dreamkin_bot.platforms.events import Venue
from dreamkin_bot.platforms.outgoing import OutgoingDeletion
from dreamkin_memory import Address, Room
from dreamkin_memory.privacy.erasure import erase, messages_where
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import leases, partial_messages
from tests.support.model_server import BREAK, chunk
from tests.support.slow_model import PAUSE, Script
from tests.support.waiting import until

GROWING = ["You have lupus. And", PAUSE, " it flares in summer."]
WHOLE = "You have lupus. And it flares in summer."


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(streaming, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(streaming, "_CHECK_SECONDS", 0.02)


class Screen:
    """The far end of a platform whose messages can be edited and deleted."""

    def __init__(self):
        self.messages, self.ever, self.faults, self._ids = {}, [], [], count(1)

    def of(self, wire):
        wire.capabilities, wire.send = Capabilities(streams=True), self.send
        return wire

    async def send(self, outgoing):
        if self.faults:
            raise self.faults.pop(0)
        if isinstance(outgoing, OutgoingDeletion):
            del self.messages[outgoing.message]
            return None
        sent = getattr(outgoing, "replaces", None) or str(next(self._ids))
        self.messages[sent] = outgoing.text
        self.ever.append(outgoing.text)
        return sent

    async def shows(self, *texts):
        await until(lambda: list(self.messages.values()) == list(texts))


@pytest.fixture
def screen():
    return Screen()


def on_record(wire):
    with wire.installation.store.reading() as db:
        return db.execute(select(partial_messages)).all()


@pytest.mark.both_databases
async def test_an_erasure_stops_the_stream_and_deletes_what_was_shown(process, model, screen):
    wire = screen.of(process())
    model.reply = Script("Noted", GROWING, "I don't know")
    await wire.say("Sam", "i have lupus")
    await wire.dispatcher.settle()
    await wire.say("Sam", "so what now")
    await screen.shows("Noted", "You have lupus.")
    await wire.installation.store.write(
        lambda db: erase(db, messages_where(db, messages.c.text == "i have lupus"), wire.installation.now())
    )
    await wire.dispatcher.settle()

    await screen.shows("Noted", "I don't know")
    assert on_record(wire) == []


async def test_a_wider_audience_sees_none_of_it_even_if_the_first_deletion_fails(process, model, screen):
    wire, cafe = screen.of(process()), Address("wire", "cafe")
    model.reply = Script(GROWING)
    await wire.switch_on("cafe")
    await wire.say("Sam", "wren, between us", group="cafe")
    await screen.shows("You have lupus.")
    screen.faults = [DeliveryError("timed out")]
    await wire.dispatcher.survey({cafe: Venue("cafe", Room(cafe, cafe, frozenset({"public"})))})
    await wire.dispatcher.settle()
    await wire.later()

    notice = " ".join(screen.messages.values())
    assert notice.startswith("Who can read cafe has changed")
    assert "lupus" not in notice
    assert (screen.ever, screen.faults) == (["You have lupus.", *screen.messages.values()], [])


@pytest.mark.both_databases
async def test_after_a_kill_the_half_message_is_deleted_and_the_reply_is_sent_once(process, model, screen):
    wire = screen.of(process())
    model.reply = Script(GROWING, "Rest, then")
    await wire.say("Sam", "so what now")
    await until(lambda: on_record(wire))
    wire.dispatcher.platforms.clear()  # so that nothing is tidied on the way out
    await wire.dispatcher.stop()
    await wire.installation.store.write(lambda db: db.execute(leases.delete()))

    await screen.of(process("gateway")).sweep()
    assert screen.messages == {}
    await screen.of(process()).sweep()
    assert list(screen.messages.values()) == ["Rest, then"]


async def test_a_half_message_goes_at_once_even_if_the_next_attempt_is_not_streamed(process, model, screen):
    wire = screen.of(process())
    model.reply = Script(GROWING)
    await wire.say("Sam", "so what now")
    await until(lambda: on_record(wire))
    wire.dispatcher.platforms.clear()  # so that nothing is tidied on the way out
    await wire.dispatcher.stop()
    await wire.installation.store.write(lambda db: db.execute(leases.delete()))

    await process("worker").dispatcher.sweep()
    await until(lambda: len(model.prompts()) == 2)
    await screen.of(process("gateway")).sweep()

    assert screen.messages == {}


async def test_after_a_break_the_next_attempt_grows_too(process, model, screen):
    model.reply = script = Script(["Oh dear. And", PAUSE, BREAK], GROWING)
    await screen.of(process()).say("Sam", "so what now")
    for text in ("Oh dear.", "You have lupus.", WHOLE):
        await screen.shows(text)
        script.go_on()


async def test_an_update_that_is_too_soon_is_shown_in_its_turn_and_a_failed_one_is_not_repeated(
    process, model, screen
):
    wire = screen.of(process())
    model.reply = script = Script(["One. And", PAUSE, " two. And", PAUSE, " three. And", PAUSE, " so on"])
    screen.faults = [DeliveryError("it is too soon", retry_after=timedelta(seconds=0.02))]
    await wire.say("Sam", "count")
    await screen.shows("One.")
    screen.faults = [DeliveryError("timed out")]
    script.go_on()
    await until(lambda: not screen.faults)
    script.go_on()
    await asyncio.sleep(0.05)
    script.go_on()
    await wire.dispatcher.settle()

    assert (len(screen.messages), screen.ever) == (1, ["One.", "One. And two. And three. And so on"])


async def test_a_long_reply_grows_into_further_messages_and_a_new_line_waits_for_it(process, model, screen):
    wire, first, second = screen.of(process()), f"{'a' * 80}.", f"{'b' * 80}."
    model.reply = script = Script([f"{first} {second} And", PAUSE, " so on"], "Yes, that too")
    await wire.say("Sam", "tell me all")
    await screen.shows(first, second)
    await until(lambda: not wire.typing_in)
    await wire.say("Sam", "and the rest")
    script.go_on()
    await wire.dispatcher.settle()

    await screen.shows(first, f"{second} And so on", "Yes, that too")
    assert (len(model.asked), on_record(wire)) == (2, [])


@pytest.mark.parametrize("setting", [{"reply__stream": False}, {"reply__care": "letter"}, "no Redis"])
async def test_a_reply_is_sent_whole(process, model, configure, screen, setting):
    configure(**({} if setting == "no Redis" else setting))
    gateway = screen.of(process("gateway") if setting == "no Redis" else process())
    worker = process("worker") if setting == "no Redis" else gateway
    model.reply, model.Critique = (script := Script(GROWING)), lambda asked: (503, {})
    await gateway.say("Sam", "so what now")
    await worker.dispatcher.sweep()
    await until(lambda: model.asked)
    await asyncio.sleep(0.1)
    script.go_on()
    await worker.dispatcher.settle()
    await gateway.sweep()

    assert screen.ever == [WHOLE]


async def test_between_processes_it_goes_through_redis_which_keeps_none_of_it(process, model, screen, redis):
    model.reply = script = Script(GROWING)
    async with screen.of(process("gateway")).running() as gateway, process("worker").running():
        with Redis.from_url(redis.url) as server:
            await until(lambda: gateway.listening and server.pubsub_channels())
            await gateway.say("Sam", "so what now")
            await screen.shows("You have lupus.")
            server.config_set("rdbcompression", "no")
            assert [key for key in server.scan_iter() if b"lupus" in server.dump(key)] == []
        redis.kill()
        script.go_on()
        await screen.shows(WHOLE)


async def test_typing_and_recall_do_not_wait_for_a_burst_to_end_but_the_model_does(process, model, configure):
    configure(reply__burst_seconds=2)
    wire = process()
    await wire.say("Sam", "so")
    await wire.say("Sam", "do you remember my dog")
    await until(lambda: wire.typing_in and any("my dog" in text for text in model.embedded))
    assert model.asked == []

    wire.wait(seconds=2)
    await wire.say("Sam", "the brown one")
    wire.wait(seconds=2)
    await wire.dispatcher.settle()
    (asked,) = model.prompts()
    assert asked.endswith("so\ndo you remember my dog\nthe brown one")


@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (" <notes> say soup.", "notes"),
        (BREAK, "Oh, soup.\n[Go on from"),
        (
            chunk(
                "tool_calls",
                tool_calls=[{"index": 0, "id": "1", "function": {"name": "present", "arguments": "{}"}}],
            ),
            "Oh, soup.",
        ),
    ],
    ids=["a fault", "a break", "a tool"],
)
async def test_the_library_carries_on_from_what_it_has_given(model, ending, told):
    model.reply = script = Script(["Oh, soup. And", PAUSE, ending], "With leeks")
    async with dreamkin.open() as app:
        chat, pieces = app.chat(user="Sam"), []
        async for words in chat.stream("what should i cook"):
            pieces.append(words)
            script.go_on()
        logged = [message.text async for message in chat.history()]

    assert pieces == ["Oh, soup.", " With leeks"]
    assert logged[1:] == ["Oh, soup. With leeks"]
    assert told in model.asked[-1].text


@pytest.mark.parametrize(
    "ending", ["\n</think>\nWith leeks", chunk("content_filter")], ids=["reasoning", "a filter"]
)
async def test_shown_words_that_the_reply_cannot_own_are_taken_back_and_not_stored(model, ending):
    script = Script(["Stay brief. And", PAUSE, ending])
    refusals = [(400, {"error": {"code": "content_filter"}})]

    def reply(asked):
        if len(model.asked) == 1:
            return script(asked)
        return refusals.pop() if refusals else "With leeks"

    model.reply = reply
    async with dreamkin.open() as app:
        chat, pieces = app.chat(user="Sam"), []
        async for words in chat.stream("what should i cook"):
            pieces.append(words)
            script.go_on()
        logged = [message.text async for message in chat.history()]

    assert [isinstance(words, dreamkin.TakenBack) for words in pieces] == [False, True, False]
    assert logged[1:] == ["With leeks"]


async def test_no_excuse_follows_the_good_start_of_a_reply_that_cannot_be_finished(model):
    model.reply = script = Script(["Oh, soup. And", PAUSE, " <notes>"], "<notes>")
    async with dreamkin.open() as app:
        pieces = []
        async for words in app.chat(user="Sam").stream("what should i cook"):
            pieces.append(words)
            script.go_on()

    assert pieces == ["Oh, soup."]


def test_the_terminal_clears_half_a_reply_before_a_warning(monkeypatch):
    out = Console(file=io.StringIO(), force_terminal=True, color_system=None, _environ={})
    monkeypatch.setattr(console, "out", out)
    printer = ReplyPrinter()
    with printer.making_way_for_logs():
        printer.show("Wren", "red", "Oh.", whole=False)
        logging.getLogger("dreamkin_bot").warning("It broke off.")

    assert out.file.getvalue() == "Wren: Oh.\r\x1b[2K"


async def test_the_library_says_when_a_reply_is_taken_back(model):
    model.reply = Script(GROWING)
    async with dreamkin.open() as app:
        chat, pieces = app.chat(user="Sam"), []
        async for words in chat.stream("i have lupus, what now"):
            pieces.append(words)
            await chat.forget_everything()

    assert [isinstance(words, dreamkin.TakenBack) for words in pieces] == [False, True]


def test_the_terminal_adds_to_a_line_and_rubs_out_every_row_of_one_that_is_corrected(monkeypatch):
    out = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=12, _environ={})
    monkeypatch.setattr(console, "out", out)
    printer = ReplyPrinter()
    printer.show("Wren", "red", "Oh.", whole=False)
    printer.show("Wren", "red", "Oh. 犬です。\n\x1bOk.", whole=False)
    printer.show("Wren", "red", "No.")

    erase, up = "\x1b[2K", "\x1b[1A"
    assert out.file.getvalue() == f"Wren: Oh. 犬です。\nOk.\r{erase}{(up + erase) * 2}Wren: No.\n"
