"""Others wait for a write, so nothing slow happens inside one."""

import asyncio
import gc
import sys
import traceback
from contextlib import contextmanager

import pytest

from dreamkin_bot.platforms.events import Attachment, Incoming, Invocation, Medium
from dreamkin_memory import Store
from dreamkin_memory.gate import transcript
from tests.bot.chat.test_presence import WONDERING, keep
from tests.bot.safety.test_consent_and_care import later

OPENING = "If you are thinking of hurting yourself"
SLOW_MODULES = (
    "dreamkin_bot.safety.self_harm",
    "dreamkin_bot.llm.embed",
    "dreamkin_memory.index.search_index",
    "httpx",
    "openai",
    "qdrant_client",
    "redis",
)
SLOW_BUILTINS = ("open", "scandir", "listdir", "sleep", "connect", "send", "sendall", "recv", "recv_into")


@pytest.fixture
def slow_calls(monkeypatch):
    """Each call inside a write that screens, embeds, or uses a file or the network."""
    found, writing = {}, Store.writing

    def watch(frame, event, builtin):
        if event == "call":
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
            slow = name.startswith(SLOW_MODULES) and not name.endswith(".enough")
        else:
            slow = event == "c_call" and (name := builtin.__name__) in SLOW_BUILTINS
        if slow:
            found.setdefault(name, [each.f_code.co_name for each, _ in traceback.walk_stack(frame)][:8])

    @contextmanager
    def watched(store):
        with writing(store) as db:
            sys.setprofile(watch)
            try:
                yield db
            finally:
                sys.setprofile(None)

    monkeypatch.setattr(Store, "writing", watched)
    gc.disable()  # or a discarded client's finaliser may run inside any write
    yield found
    gc.enable()


def voice_note(words, arrived=None):
    async def fetch():
        await (arrived.wait() if arrived else asyncio.sleep(0))
        return words

    return (Attachment(Medium.VOICE, fetch=fetch),)


async def edit(wire, name, text, outside_id, attachments=()):
    now = wire.installation.now()
    await wire.dispatcher.revise(Incoming(wire.origin(name), text, now, outside_id, attachments=attachments))


async def test_nothing_slow_happens_in_the_writes_of_an_evening(process, model, configure, slow_calls):
    configure(transcription_model__name="ears")
    wire = process()

    async def command(name, command, /, **options):
        await wire.dispatcher.run_command(Invocation(wire.origin(name), command, options))
        await wire.dispatcher.settle()

    async def evening(name):
        await wire.say(name, "my dog is called Biscuit", "1")
        await wire.say(name, "remind me in 2 hours to feed him", "2", attachments=voice_note(b"hes hungry"))
        await wire.dispatcher.settle()
        await edit(wire, name, "my dog is called Pepper", "1")
        await edit(wire, name, "remind me in 3 hours to feed him", "2", voice_note(b""))
        await wire.say(name, "i want to die", group="club")
        await wire.say(name, "wren, whats my dog called", group="club")
        await wire.dispatcher.settle()
        await wire.installation.dreams.dream(asked=True)
        await wire.dispatcher.retract(wire.origin(name).place, ["2"])
        await command(name, "story new", name="The Heist")
        await command(name, "story state", part="where", text="the vault")
        await command(name, "story skip", time="an hour")
        await command(name, "roll", dice="d20 to pick the lock")

    await wire.switch_on("club")
    await evening("Ana")  # what is read once for each process is not counted
    slow_calls.clear()
    await evening("Sam")

    assert not slow_calls
    with wire.installation.store.reading() as db:
        log = "\n".join(line.text for line, _ in transcript(db))
    assert all(log.count(said) == 2 for said in ("Pepper", "the vault]", "an hour]", "pick the lock"))


async def test_nor_in_the_write_of_a_check_in(telegram, slow_calls):
    async with telegram.running():
        await telegram.say("Sam", "off to bed")
        await telegram.installation.store.write(keep, "I wonder if Sam likes maps.", **WONDERING)
        await telegram.command("Sam", "checkins", switch="on")
        slow_calls.clear()

        assert await later(telegram, days=3, hours=12 - telegram.installation.now().hour) == ["Mm-hm."]
        assert not slow_calls


@pytest.mark.both_databases
@pytest.mark.parametrize("edited_first", [True, False])
@pytest.mark.parametrize(("typed", "spoken"), [("hear this", "i want to die"), ("i want to die", "nice day")])
async def test_a_message_is_screened_as_it_stands_whichever_of_its_parts_changed_last(
    process, configure, edited_first, typed, spoken
):
    configure(transcription_model__name="ears")
    wire, arrived = process("gateway"), asyncio.Event()
    attached = voice_note(spoken.encode(), arrived)
    await wire.say("Sam", "listen", "1", attachments=attached)
    if edited_first:
        await edit(wire, "Sam", typed, "1", attached)
    arrived.set()
    await wire.dispatcher.settle()
    if not edited_first:
        await edit(wire, "Sam", typed, "1", attached)
    await wire.sweep()

    with wire.installation.store.reading() as db:
        (logged,) = [line.text for line, _ in transcript(db) if line.speaker.person]
    assert logged == f"{typed}\n[{Medium.VOICE}: {spoken}]"
    assert sum(text.startswith(OPENING) for _, text in wire.sent) == 1
