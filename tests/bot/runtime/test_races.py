"""Replies and dreams, raced on real PostgreSQL against what crosses circles: erasing, sharing and linking.

Each dog's name is a mark that says whose it is and where it was said, and the model repeats those it is shown.
"""

import asyncio
import json
import random
import re
import threading
import time
from contextlib import asynccontextmanager
from itertools import cycle

import pytest
from sqlalchemy import func, select, text

from dreamkin_bot.chat.reply.draft import Drafter
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.llm import meter
from dreamkin_bot.platforms.events import Invocation
from dreamkin_bot.safety import guard
from dreamkin_memory import erase, find_person
from dreamkin_memory.dreams.dreamer import Dreamer
from dreamkin_memory.gate import open_gate
from dreamkin_memory.log import appending, derivation
from dreamkin_memory.log.circles import dm_circles
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.privacy.sharing import SHARED_MARK
from dreamkin_memory.store.columns import belongings
from dreamkin_memory.store.tables.audience import minds, places
from dreamkin_memory.store.tables.conversations import derivations, items, messages, scenes, witnesses
from dreamkin_memory.store.tables.knowledge import doubted_memories, memories
from dreamkin_memory.store.tables.operations import calls, unanswered

pytestmark = pytest.mark.postgres

PEOPLE = ("Ana", "Bo", "Cy")
MARK = re.compile(r"[A-Z]\w+\dx")
IS_SHARED = messages.c.text.startswith(SHARED_MARK, autoescape=True)
HOLDS_UP_A_SOLE_WRITE = text("""
    SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
    AND (locktype != 'advisory' OR (objsubid = 1 AND mode = 'ExclusiveLock'))
""")


class Race:
    """One process talks and another dreams, while a third is the rival of their writes."""

    def __init__(self, process, monkeypatch):
        self.talking, self.dreaming, self.rival = process(), process("worker"), process("gateway")
        self.store = self.talking.installation.store
        self._monkeypatch, self._loop = monkeypatch, asyncio.get_running_loop()
        self._aiming, self._moves = threading.Lock(), []

    def interrupt(self, module, name, choose):
        """Aim a move between a step of a write and its commit, which follows once the move ends or must wait.

        `choose` is given the step's result and arguments, and returns a coroutine or nothing.
        """
        step = getattr(module, name)

        def interrupted(db, *arguments, **more):
            result = step(db, *arguments, **more)
            with self._aiming:
                free = db.get_execution_options().get("scoped") and all(each.done() for each in self._moves)
                if not (move := free and choose(result, db, *arguments)):
                    return result
                self._moves.append(made := asyncio.run_coroutine_threadsafe(move, self._loop))
            deadline = time.monotonic() + 20
            while not (made.done() or db.scalar(HOLDS_UP_A_SOLE_WRITE)):
                assert time.monotonic() < deadline
                time.sleep(0.01)
            return result

        self._monkeypatch.setattr(module, name, interrupted)

    @asynccontextmanager
    async def running(self):
        async def dream():
            while True:
                await self.dreaming.installation.dreams.dream(asked=True)
                await asyncio.sleep(0.1)

        async with asyncio.TaskGroup() as group:
            dreams = group.create_task(dream())
            yield
            await self.talking.dispatcher.settle()
            dreams.cancel()
        await self.talking.later()
        await asyncio.gather(*map(asyncio.wrap_future, self._moves))
        await self.rival.dispatcher.settle()
        await self.talking.later()

    async def command(self, name, command, group=None, /, **options):
        invocation = Invocation(self.rival.origin(name, group), command, options)
        return (await self.rival.dispatcher.run_command(invocation)).text


@pytest.fixture
async def race(process, monkeypatch, caplog):
    race = Race(process, monkeypatch)
    await race.talking.switch_on("club")
    yield race
    assert not [each.message for each in caplog.get_records("call") if each.levelname == "ERROR"]
    with race.store.reading() as db:
        gone = select(items.c.id).where(items.c.erased_at.is_not(None))
        left = {str(each): db.scalars(select(each).where(each.in_(gone))).all() for each in belongings()}
        assert not any(left.values()), left
        assert not db.execute(select(unanswered)).all()


def repeat_marks(asked):
    return " ".join(["Hello", *dict.fromkeys(MARK.findall(asked.text))])


def marks_in(db, circles=None):
    """The marks in what is kept, anywhere or in some circles."""
    said = select(messages.c.text, messages.c.circle_id)
    kept = db.execute(said.union(select(memories.c.text, minds.c.circle_id).join(minds)))
    return {mark for text, at in kept if not circles or at in circles for mark in MARK.findall(text or "")}


def circles_of(db, wire, name):
    return dm_circles(db, find_person(db, wire.origin(name).account).id)


async def test_replies_and_dreams_that_race_erasures_leave_nothing_made_from_the_erased(race, model):
    chance, erased, aims = random.Random(1), {}, cycle([False, True, False])
    model.reply = lambda asked: " ".join(["Hello", *MARK.findall(asked.last)[-1:]])

    def erase_a_source(same, *_):
        return (
            same and len(erased) < 6 and next(aims) and race.rival.installation.store.write(erase_one, same)
        )

    def erase_one(db, among):
        theirs = select(messages).where(messages.c.person_id.is_not(None), messages.c.text.is_not(None))
        if line := db.execute(theirs.where(messages.c.id.in_(among)).order_by(messages.c.id.desc())).first():
            erase(db, [line.id], race.rival.installation.now())
            erased[line.id] = line.text.split()[-1]

    async def talk(name):
        for turn in range(5):
            group = "club" if turn == 0 or chance.random() < 0.4 else None
            mark = f"{'Open' if group else 'Secret'}{name}{turn}x"
            await race.talking.say(name, f"Wren, my dog is called {mark}", group=group, summons=True)
            await asyncio.sleep(chance.random() / 4)

    await race.command("Cy", "story new", name="The Heist")
    race.interrupt(derivation, "unchanged", erase_a_source)
    async with race.running():
        await asyncio.gather(*map(talk, PEOPLE))

    with race.store.reading() as db:
        made, source = messages.alias(), messages.alias()
        crossed = db.scalars(
            select(source.c.text)
            .join_from(derivations, made, made.c.id == derivations.c.derived_id)
            .join(source, source.c.id == derivations.c.source_id)
            .where(made.c.circle_id != source.c.circle_id)
        ).all()

        assert erased
        assert db.execute(select(messages).where(messages.c.text.regexp_match(r"Hello \w+\dx"))).first()
        assert db.execute(select(messages).where(messages.c.story_id != 0)).first()
        assert marks_in(db).isdisjoint(erased.values())
        assert not [said for said in crossed if "Secret" in said]


async def confide(wire):
    for name in PEOPLE:
        await wire.say(name, "hi wren", group="club")
        for mark in (f"Secret{name}0x", f"Lent{name}1x", f"Lent{name}2x"):
            await wire.say(name, f"my dog is called {mark}", mark)
    await wire.dispatcher.settle()


def owners_in_one_prompt(model, pattern):
    """The most people whose marks any one prompt has held."""
    return max(len(set(re.findall(pattern, asked.text))) for asked in model.asked)


@pytest.mark.parametrize("seed", [1, 2])
async def test_what_is_shared_in_a_race_reaches_the_group_and_what_is_taken_back_leaves_it(race, model, seed):
    chance, wire = random.Random(seed), race.talking
    doomed = {"LentAna1x": "withdrawn", "LentBo1x": "withdrawn", "LentCy1x": "deleted"}
    await confide(wire)
    with race.store.reading() as db:
        lines = dict(db.execute(select(messages.c.outside_id, messages.c.id)).all())
        club = db.scalar(select(places.c.circle_id).filter_by(outside_id="club"))
        (mind,) = read_minds(db, minds.c.circle_id == club)
    model.reply = repeat_marks

    async def share(mark):
        release = {"release": str(lines[mark]), "mind": str(mind.id)}
        assert (await race.command(mark[4:-2], "share", "club", **release)).startswith("Shared.")

    async def take_back(mark):
        if doomed.pop(mark) == "deleted":
            await race.rival.dispatcher.retract(wire.origin(mark[4:-2]).place, [mark])
        else:
            answer = await race.command(mark[4:-2], "share", "club", withdraw=str(lines[mark]))
            assert answer.startswith("Taken back.")

    def take_back_a_source(same, db, read):
        shared = db.scalars(select(messages.c.text).where(messages.c.id.in_(same), IS_SHARED))
        marks = sorted(doomed.keys() & MARK.findall(" ".join(shared)))
        return marks and take_back(chance.choice(marks))

    async def talk(name):
        for mark in chance.sample([f"Lent{name}1x", f"Lent{name}2x"], 2):
            await asyncio.gather(share(mark), wire.say(name, "whose dog is called what"))
            await wire.say(name, "wren, whose dog is called what", group="club")
            await asyncio.sleep(chance.random() / 4)

    race.interrupt(derivation, "unchanged", take_back_a_source)
    async with race.running():
        await asyncio.gather(*map(talk, PEOPLE))
        for _ in range(len(doomed)):
            await wire.say("Ana", "wren, whose dog is called what", group="club")
            await wire.dispatcher.settle()

    assert not doomed
    assert owners_in_one_prompt(model, r"Secret(\w+)0x") == 1
    with race.store.reading() as db:
        lent = {f"Lent{name}2x" for name in PEOPLE}
        assert marks_in(db, [club]) == lent
        assert db.scalar(select(func.count()).where(IS_SHARED)) == len(lent)
        for name in PEOPLE:
            own = {f"Secret{name}0x", f"Lent{name}1x", f"Lent{name}2x"} - {"LentCy1x"}
            assert own <= marks_in(db, circles_of(db, wire, name)) <= own | lent


@pytest.mark.parametrize("seed", [1, 2])
async def test_accounts_that_are_linked_in_a_race_lose_nothing_and_can_be_erased_as_one(race, model, seed):
    chance, wire, said = random.Random(seed), race.talking, {name: set() for name in PEOPLE}
    others = {"Annie": "Ana", "Bobby": "Bo"}  # each second account, and whose it is
    model.reply = repeat_marks

    async def say(account, turn):
        name = others.get(account, account)
        said[name].add(mark := f"{name}Via{account}{turn}x")
        assert await wire.say(account, f"my dog is called {mark}", mark) is None

    async def talk(account):
        for turn in range(1, 5):
            await say(account, turn)
            await asyncio.sleep(chance.random() / 4)

    async def link(account, code):
        assert (await race.command(account, "link", code=code, confirmed="yes")).startswith("Linked.")

    def link_its_speaker(scene, db, place, *_):
        """The step is taken for a person's line and for a reply alike, and either may be the one."""
        account = place.address.outside_id
        if account in waits:
            waits[account] -= 1
        return waits.get(account) == 0 and link(account, codes[account])

    for account in (*PEOPLE, *others):
        await say(account, 0)
    await wire.dispatcher.settle()
    await race.command("Bobby", "story new", name="The Heist")
    codes = {each: re.search(r"/link (\S+)", await race.command(others[each], "link"))[1] for each in others}
    waits = {account: chance.randint(1, 3) for account in others}

    race.interrupt(appending, "scene_for", link_its_speaker)
    async with race.running():
        await asyncio.gather(*map(talk, [*PEOPLE, *others]))

    assert owners_in_one_prompt(model, r"([A-Z]\w+)Via") == 1
    with race.store.reading() as db:
        heard = messages.join(witnesses).join(minds).join(scenes, scenes.c.id == messages.c.scene_id)
        astray = (minds.c.circle_id != messages.c.circle_id) | (scenes.c.circle_id != messages.c.circle_id)
        assert not db.execute(select(messages.c.text).select_from(heard).where(astray)).all()
        for account, name in others.items():
            circles = circles_of(db, wire, name)
            assert circles == circles_of(db, wire, account)
            assert marks_in(db, circles) == said[name]
            gates = [open_gate(db, mind) for mind in read_minds(db, minds.c.circle_id == circles[0])]
            known = [line.outside_id for gate in gates for line in gate.messages(db) if line.speaker.person]
            assert sorted(known) == sorted(said[name])
        answered = select(derivations.c.source_id).filter_by(role=derivation.Role.ANSWERED)
        theirs = select(messages.c.id).where(messages.c.outside_id.in_(set().union(*said.values())))
        assert sorted(db.scalars(answered)) == sorted(db.scalars(theirs))

    for account in ("Ana", "Bobby"):
        await race.command(account, "privacy", choice="withdraw", confirmed="yes")
    with race.store.reading() as db:
        assert marks_in(db) == said["Cy"]


@pytest.mark.parametrize(
    ("owner", "step"), [(Drafter, "draft"), (Writer, "write"), (Dreamer, "_dream_batch"), (Dreamer, "_judge")]
)
async def test_a_reply_or_a_dream_carries_on_when_its_person_is_linked_into_another(
    race, model, monkeypatch, owner, step
):
    wire, take = race.talking, getattr(owner, step)
    joined, kept = "Ana", "Annie"  # the older circle stays in use, so its scene is not closed by the link
    for account in (joined, kept):
        await race.command(account, "help")
    codes = re.findall(r"/link (\S+)", await race.command(kept, "link"))
    claim = {"line": 1, "quote": "my dog is called Fig", "fact": "Ana has 7 dogs in Oslo.", "significance": 3}
    model.dream = lambda asked: json.dumps({"episodes": [], "facts": [claim]})

    async def after_linking(*arguments, **more):
        if codes:
            assert (await race.command(joined, "link", code=codes.pop(), confirmed="yes")).startswith(
                "Linked."
            )
        return await take(*arguments, **more)

    monkeypatch.setattr(owner, step, after_linking)
    await wire.say(joined, "my dog is called Fig")
    await wire.dispatcher.settle()
    for _ in range(2):
        await wire.installation.dreams.dream(asked=True)

    assert not codes
    assert wire.sent[-1] == (joined, "Mm-hm.")
    with race.store.reading() as db:
        person = find_person(db, wire.origin(kept).account).id
        assert set(db.scalars(select(doubted_memories.c.person_id))) - {None} == {person}
        assert set(db.scalars(select(calls.c.person_id))) == {person}


async def ready_to_link(race):
    """Return what links Ana into Annie."""
    for account in ("Ana", "Annie"):
        await race.command(account, "help")
    (code,) = re.findall(r"/link (\S+)", await race.command("Annie", "link"))
    return race.command("Ana", "link", code=code, confirmed="yes")


async def test_a_link_does_not_delay_the_crisis_contacts(race, model, monkeypatch):
    model.Judgement = lambda asked: '{"at_risk": true}'
    link, judge = await ready_to_link(race), guard.judge_risk

    async def after_linking(*arguments):
        await link
        return await judge(*arguments)

    monkeypatch.setattr(guard, "judge_risk", after_linking)
    await race.talking.say("Ana", "The pills are here")
    await race.talking.dispatcher.settle()

    *before, reply = (text for _, text in race.talking.sent)
    assert ("findahelpline" in " ".join(before), reply) == (True, "Mm-hm.")


async def test_a_link_waits_for_a_model_call_that_is_being_recorded(race, monkeypatch, caplog):
    links, loop, record = [await ready_to_link(race)], asyncio.get_running_loop(), meter.record_call
    made = []

    def while_linking(*arguments, **more):
        if links:
            made.append(asyncio.run_coroutine_threadsafe(links.pop(), loop))
            time.sleep(0.5)
        return record(*arguments, **more)

    monkeypatch.setattr(meter, "record_call", while_linking)
    await race.talking.say("Ana", "my dog is called Fig")
    await race.talking.dispatcher.settle()

    assert (await asyncio.wrap_future(made[0])).startswith("Linked.")
    assert race.talking.sent[-1] == ("Ana", "Mm-hm.")
    assert not [each for each in caplog.records if each.levelname == "ERROR"]
