"""What becomes of a server's memory as its channels' viewing rules change."""

import random
from datetime import UTC

import pytest
from sqlalchemy import select, update

from dreamkin_bot.chat.groups import note_deletion, sync_place
from dreamkin_bot.platforms.events import Venue
from dreamkin_memory import (
    MINORS,
    Address,
    ConsentChoice,
    Room,
    Sharing,
    allow_publishing,
    carry_over,
    change_place,
    consent_choice,
    expire,
    find_place,
    held_for,
    inner_gate,
    keep_place,
    plan_carry,
    publishing_allowed_in,
    rejoin,
    set_apart,
    set_consent,
)
from dreamkin_memory.gate import transcript
from dreamkin_memory.log.people import ensure_person
from dreamkin_memory.memories.entities import Thing, link_entities, things_in
from dreamkin_memory.memories.growth_records import store_step, stored_steps
from dreamkin_memory.store.tables.audience import rooms
from dreamkin_memory.store.tables.operations import outbox

SERVER = Address("discord", "server")
ROLES = {"sam": {"member", "staff"}, "ana": {"member"}, "troll": {"member"}, "gus": {"guest"}, "eve": set()}


class Server:
    def __init__(self, world):
        self.world, self.db, self.venues = world, world.db, {}

    def __getitem__(self, name):
        return find_place(self.db, Address("discord", name))

    def rule(self, name, readers="member", barred="", sharing=Sharing.SHARED):
        readers, barred = frozenset(readers.split()), frozenset(barred.split())
        room = Room(
            Address("discord", name), SERVER, readers, barred, sharing, (readers | barred) & set(ROLES)
        )
        self._sync(
            name, Venue(name, Room(SERVER, SERVER) if (readers, barred) == ({"server"}, set()) else room)
        )

    def thread(self, name, channel, *, private=False):
        parent = self.venues[channel]
        room = Room(Address("discord", name), SERVER, sharing=Sharing.OWN) if private else parent.room
        self._sync(name, Venue(name, room, (Address("discord", channel), parent)))

    def _sync(self, name, venue):
        self.venues[name] = venue
        change_place(self.db, sync_place(self.db, Address("discord", name), venue).id, enabled=True)

    def say(self, name, text):
        return self.world.say("Sam", self[name], text)

    def known_in(self, name):
        return self.world.known_to("Wren", self[name])

    def carry(self, name):
        carry_over(self.db, self[name], plan_carry(self.db, self[name]))

    def delete(self, name):
        note_deletion(self.db, self[name].address, self.world.now, UTC)

    def notices(self):
        return self.db.scalars(select(outbox.c.notice).filter_by(state="waiting")).all()

    def choose(self, person, name, choice):
        set_consent(self.db, self.world.person(person).id, self[name].circle.id, choice, self.world.now)

    def choice(self, person, name):
        return consent_choice(self.db, self.world.person(person).id, self[name].circle.id)


@pytest.fixture
def server(world):
    server = Server(world)
    for name in ("cafe", "garden"):
        server.rule(name)
        server.say(name, f"in the {name}")
    return server


BOTH = {"in the cafe", "in the garden"}


def test_an_age_restricted_channel_and_a_private_thread_draw_on_the_rest_and_keep_their_own(server):
    for name in ("bar", "club"):
        server.rule(name, barred=MINORS, sharing=Sharing.OWN)
    server.thread("plot", "cafe", private=True)
    server.rule("admins", readers="")
    for name in ("bar", "club", "plot", "admins"):
        server.say(name, name)

    assert server.known_in("cafe") == server.known_in("garden") == BOTH
    assert [server.known_in(name) - BOTH for name in ("bar", "club", "plot")] == [{"bar"}, {"club"}, {"plot"}]
    assert server.known_in("bar") > BOTH < server.known_in("plot")
    assert server.known_in("admins") == {"admins"}


@pytest.mark.parametrize("readmitted", ["member", "member troll"], ids=["the bar is lifted", "he is allowed"])
def test_barring_a_member_and_letting_him_back_costs_no_memory_and_no_consent(server, world, readmitted):
    troll = ensure_person(server.db, Address("discord", "troll"), "Troll")
    world.person = lambda name: troll
    world.join("Troll", server["cafe"])
    server.choose("Sam", "cafe", ConsentChoice.REMEMBER)

    server.rule("cafe", barred="troll")
    server.say("cafe", "while he was out")
    assert (server.known_in("cafe"), server.known_in("garden")) == (BOTH | {"while he was out"}, BOTH)

    server.rule("cafe", readmitted)
    assert server.known_in("cafe") >= {"in the cafe", "while he was out"}
    assert (server.choice("Sam", "cafe"), server.notices()) == (ConsentChoice.REMEMBER, [])


def test_someone_who_was_barred_without_ever_being_in_is_new_when_admitted(server):
    server.rule("cafe", barred="eve")
    server.rule("cafe", "member eve")

    assert server.known_in("cafe") == set()


def test_channels_that_narrow_one_after_another_end_with_one_mind_that_has_its_growth(server, world):
    line = server.say("cafe", "a turning point")
    store_step(
        server.db, world.mind("Wren", server["cafe"]), "sign", {}, [line], world.now, model=None, tick=1
    )
    for name in ("cafe", "garden"):
        server.rule(name, barred="troll")

    mind = world.mind("Wren", server["cafe"])
    assert server["cafe"].circle == server["garden"].circle
    assert len(inner_gate(mind).messages(server.db)) == 3
    assert len(stored_steps(server.db, mind, ["sign"])) == 1


def test_a_widened_channel_is_carried_over_without_the_words_of_those_it_shared_with(server, world):
    server.thread("chat", "cafe")
    own, threaded, other = server.say("cafe", "a"), server.say("chat", "b"), server.say("garden", "c")
    memory = world.remember("Wren", server["cafe"], "from the cafe", own, threaded)
    link_entities(server.db, memory.mind, memory.id, [Thing("Biscuit")], [])
    world.remember("Wren", server["cafe"], "from both", own, other)
    everything = server.known_in("garden")

    server.rule("cafe", "member guest")
    assert server.known_in("cafe") == server.known_in("chat") == set()
    assert ["Who can read cafe has changed" in each for each in server.notices()] == [True]

    server.carry("cafe")
    assert server.known_in("cafe") == {"in the cafe", "a", "b", "from the cafe"}
    assert things_in(server.db, world.mind("Wren", server["cafe"]).id, "biscuit") == [Thing("Biscuit")]
    assert server.known_in("garden") == everything
    assert not plan_carry(server.db, server["cafe"])


def test_a_widening_that_is_undone_gives_the_memory_back(server):
    server.rule("cafe", "server")
    server.rule("cafe")

    assert server.known_in("cafe") == BOTH


def test_a_refusal_follows_a_widening_and_a_yes_does_not(server):
    server.choose("Sam", "cafe", ConsentChoice.REMEMBER)
    server.choose("Ana", "cafe", ConsentChoice.CHAT)
    server.rule("cafe", "member guest")

    assert [server.choice(name, "cafe") for name in ("Sam", "Ana")] == [None, ConsentChoice.CHAT]


def test_circles_from_before_sharing_are_joined_only_on_request_and_the_stricter_choice_holds(world):
    server = Server(world)
    for name, choices in {"cafe": "remember remember remember", "garden": "remember chat undecided"}.items():
        server.rule(name, "member other-bot")
        server.db.execute(update(rooms).filter_by(outside_id=name).values(sharing=Sharing.UNJOINED))
        server.rule(name)
        server.say(name, f"in the {name}")
        for person, choice in zip(("Sam", "Ana", "Ben"), choices.split(), strict=True):
            server.choose(person, name, ConsentChoice(choice))
    allow_publishing(server.db, world.person("Sam").id, [server["cafe"].circle.id], world.now)
    assert (server.known_in("cafe"), server.known_in("garden")) == ({"in the cafe"}, {"in the garden"})

    server.carry("garden")
    server.rule("new")

    assert server.known_in("cafe") == server.known_in("new") == BOTH
    assert [server.choice(name, "cafe") for name in ("Sam", "Ana", "Ben")] == ["remember", "chat", None]
    assert publishing_allowed_in(server.db, world.person("Sam").id) == set()


def test_a_place_that_is_set_apart_takes_its_words_and_stays_apart_until_it_is_joined(server):
    set_apart(server.db, server["cafe"], server.venues["cafe"].room)
    server.rule("cafe", barred="troll")
    server.rule("cafe")
    assert (server.known_in("cafe"), server.known_in("garden")) == (BOTH, {"in the garden"})

    rejoin(server.db, server["cafe"], server.venues["cafe"].room)
    assert server.known_in("garden") == BOTH


@pytest.mark.parametrize("kept", [False, True])
def test_a_deleted_place_is_withheld_with_its_echoes_then_erased_unless_it_is_kept(server, world, kept):
    server.thread("aside", "cafe")
    secret = server.say("aside", "i have lupus")
    world.remember("Wren", server["aside"], "Sam has lupus", secret)
    world.reply(server["garden"], "How is the lupus?", server.say("garden", "hi"), recalled=[secret])
    everything = server.known_in("garden")

    server.delete("cafe")
    assert server.known_in("garden") == {"in the garden", "hi"}
    assert "cafe was deleted" in server.notices()[0]
    expire(server.db, None, world.tick(days=6))
    if kept:
        keep_place(server.db, server["cafe"])
    expire(server.db, None, world.tick(days=2))

    assert server.known_in("garden") == (everything if kept else {"in the garden", "hi", "How is the […]?"})
    assert any("lupus" in line.text for line, _ in transcript(server.db)) is kept


RULES = [
    *[("member", "")] * 3,
    ("member", "troll"),
    ("member", "eve"),
    ("member eve", ""),
    ("member guest", ""),
    ("member guest", "troll"),
    ("staff", ""),
    ("server", ""),
    ("server", "troll"),
]


@pytest.mark.parametrize("seed", range(2))
def test_whatever_the_rules_become_nobody_new_can_hear_a_line_and_no_line_is_lost(world, seed):
    """Beside the product runs a plain account of the people who may know each line."""
    dice, server, names = random.Random(seed), Server(world), ["a", "b", "c"]
    readers, put_out, may_know, said_in = {}, {name: set() for name in names}, {}, {}

    def let_know(places, people):
        for text in [text for text, place in said_in.items() if place in places]:
            may_know[text] |= people

    def rule(name, granted, barred):
        now = {each for each, roles in ROLES.items() if {each, "server", *roles} & {*granted.split()}} - {
            barred
        }
        put_out[name] |= {barred} & readers.get(name, set())
        let_know([name], now & put_out[name])
        readers[name] = now
        server.rule(name, granted, barred)

    for name in names:
        rule(name, "member", "")
    for number in range(40):
        name, action = dice.choice(names), dice.random()
        if action < 0.7:
            rule(name, *dice.choice(RULES))
        elif action < 0.85:
            let_know([each.place.name for each in plan_carry(server.db, server[name]).held], readers[name])
            server.carry(name)
        else:
            (set_apart if action < 0.93 else rejoin)(server.db, server[name], server.venues[name].room)
        line = server.say(name, f"line {number}")
        world.remember("Wren", server[name], line.text, line)
        may_know[line.text], said_in[line.text] = set(readers[name]), name
        for each in names:
            known = server.known_in(each)
            assert [text for text in known if not readers[each] <= may_know[text]] == []
            missing = [text for text, place in said_in.items() if place == each and text not in known]
            assert len(missing) <= sum(held.messages for held in held_for(server.db, [server[each]]))
