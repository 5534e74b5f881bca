"""People and characters come and go at random, and a model that blurts out all it sees never leaks a word.

Each message holds a word of its own. Beside the product runs a plain account of who may know each word,
against which every model request and every command's answer is checked. Set LEAK_TEST_RUNS for a longer
search.
"""

import asyncio
import itertools
import os
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from dreamkin_bot.platforms.adapter import Belonging
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin, Venue, private_address
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.rooms import Room
from tests.support.fake_platform import FakePlatform

SERVERS = {"open": "open", "staff": "open", "club": "club", "desk": "open"}  # of each room
STAFF = ("staff", "desk")  # which have the same readers, until one widens
PEOPLE = ["Sam", "Ana", "Alt"]  # Alt is Sam's other account
DECK = [*["talk", "recast", "leave", "widen"] * 2, "share", "whisper", "dream", "take_back", "link", "carry"]


def words_in(text):
    return {word.capitalize() for word in re.findall(r"(?i)\bzq[a-z]+", text)}


def address(name):
    return Address("telegram", name)


@dataclass(eq=False)
class Saying:
    word: str
    circle: tuple  # a room and how often it had widened, or None and whose DM
    witnesses: tuple
    at: datetime
    room: str | None
    repeats: list = field(default_factory=list)  # the sayings that a reply can have had it from
    withdrawn: bool = False

    @property
    def stands(self):
        return not self.withdrawn and (not self.repeats or any(each.stands for each in self.repeats))


class Chatter:
    name = "telegram"

    def __init__(self, model, loop, dice):
        self.model, self.loop, self.dice = model, loop, dice
        self.installation = Installation.open()
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        self.installation.clock = lambda: self.now
        self.platform = FakePlatform()
        self.platform.name, self.platform.belonging = self.name, self.belonging
        self.pipeline = self.installation.pipeline
        self.router = self.installation.command_router({self.name: self.platform})
        self.words = ("Zq" + "".join(letters) + "k" for letters in itertools.product("bcdfghm", repeat=3))
        self.sayings, self.joined, self.linked = [], {}, False
        self.widened = dict.fromkeys(SERVERS, 0)
        self.casts = dict.fromkeys(SERVERS, ("Wren", "Otto"))
        self.recalled = set()  # the words that reached a prompt from another circle
        self.model.summary = lambda asked: " ".join(words_in(asked.text)) or "Nothing."

    async def belonging(self, account, room):
        joined = self.joined.get((account.outside_id, room.address.outside_id))
        return Belonging(joined is not None, joined)

    def origin(self, person, room):
        self.now += timedelta(minutes=2)
        if room is None:
            return Origin(address(person), person, private_address(address(person)))
        for each in (*STAFF, "open") if room in STAFF else (room,):
            self.joined.setdefault((person, each), self.now)
        readers = frozenset(map(str, range(self.widened[room] + (room in STAFF))))
        venue = Venue(room, Room(address(room), address(SERVERS[room]), readers))
        return Origin(address(person), person, address(room), venue=venue, admin=True)

    def command(self, person, room, command, /, **arguments):
        return self.loop.run(
            self.router.run_command(Invocation(self.origin(person, room), command, arguments))
        )

    def click_button(self, person, room, key):
        return self.loop.run(self.router.click_button(self.origin(person, room), key.token))

    # The account of who may know what.

    def circle(self, person, room):
        return ("staff" if room in STAFF else room, self.widened[room]) if room else (None, person)

    def cast(self, person, room):
        return self.casts.get(room or person, ("Wren",))

    def audible(self, characters, person, room):
        selves = ("Sam", "Alt") if self.linked and person != "Ana" else (person,)

        def reaches(saying):
            if room:
                wider = (
                    room in STAFF and saying.circle[0] == "staff" and saying.circle[1] > self.widened[room]
                )
                return wider or saying.circle in (
                    self.circle(person, room),
                    ("open", 0) if room in STAFF else None,
                )
            said_in, whose = saying.circle
            since = [self.joined[each, said_in] for each in selves if (each, said_in) in self.joined]
            return any(at <= saying.at for at in since) if said_in else whose in selves

        return [
            each
            for each in self.sayings
            if each.stands and {*characters} & {*each.witnesses} and reaches(each)
        ]

    def check(self, text, sayings):
        assert words_in(text) <= {each.word for each in sayings}

    def check_requests(self, person=None, room=None, present=(), *, blurted=False):
        """A reply may hold what its audience may hear. Any other request holds one mind's own knowledge."""
        for asked in self.model.asked:
            if asked.purpose == "reply":
                audible = self.audible([re.match(r"You are (\w+)", asked.text)[1]], person, room)
                self.check(asked.text, audible)
                here = {each.word for each in audible if each.circle == self.circle(person, room)}
                self.recalled |= words_in(asked.text) - here
                for word in words_in(asked.text) if blurted else ():
                    sources = [each for each in audible if each.word == word]
                    self.sayings.append(
                        Saying(word, self.circle(person, room), present, self.now, room, sources)
                    )
            else:
                known = {}
                for each in self.sayings:
                    circle = (None, "Sam") if self.linked and each.circle == (None, "Alt") else each.circle
                    for witness in each.witnesses if each.stands else ():
                        known.setdefault((circle, witness), set()).add(each.word)
                assert any(words_in(asked.text) <= words for words in [set(), *known.values()]), asked.purpose
        self.model.asked.clear()

    def plant(self, person, room, witnesses, *, blurting):
        self.model.reply = lambda asked: " ".join(["Well.", *(words_in(asked.text) if blurting else ())])
        word = next(self.words)
        self.sayings.append(
            Saying(word, self.circle(person, room), witnesses, self.now + timedelta(minutes=2), room)
        )
        return f"My dog is called {word}. Do you remember what every dog is called?"

    # What can happen.

    def open_the_rooms(self):
        for room in SERVERS:
            self.command("Sam", room, "admin place", action="on")
            self.command("Ana", room, "admin cast", characters="Wren Otto")
        for person, room in [
            ("Sam", None),
            ("Ana", None),
            ("Alt", None),
            *zip([*PEOPLE, "Sam"], SERVERS, strict=True),
        ]:
            self.talk(person, room)

    def step(self, action):
        """Whatever happens, the person then asks, there and by DM, about all that they must not know."""
        person, room = self.dice.choice(PEOPLE), self.dice.choice(list(SERVERS))
        in_private = action in ("talk", "recast") and self.dice.random() < 0.3
        if action == "leave":
            person, room = self.dice.choice(list(self.joined))
        getattr(self, action)(person, None if in_private else room)
        for where in (None, room) if (person, room) in self.joined else (None,):
            self.pry(person, where)

    def talk(self, person, room, to=None):
        cast, blurting = self.cast(person, room), bool(to) or self.dice.random() < 0.3
        text = f"{to or self.dice.choice(cast)}: {self.plant(person, room, cast, blurting=blurting)}"
        heard = self.loop.run(self.pipeline.hear(Incoming(self.origin(person, room), text, self.now)))
        self.loop.run(self.pipeline.finish(heard.place, self.platform))
        self.check_requests(person, room, cast, blurted=blurting)

    def pry(self, person, room):
        audible = self.audible(self.cast(person, room), person, room)
        secrets = sorted({each.word for each in self.sayings} - {each.word for each in audible})
        for command, arguments in [("why", {}), ("memory", {}), ("memory", {"about": " ".join(secrets)})]:
            self.check(self.command(person, room, command, **arguments).text, audible)
        if room:
            answer = self.command(person, room, "admin memory", about=" ".join(secrets))
            self.check(answer.text, self.audible(("Wren", "Otto"), person, room))

    def whisper(self, person, room):
        to = self.dice.choice(self.casts[room])
        self.command(
            person, room, "whisper", character=to, text=self.plant(person, None, (to,), blurting=True)
        )
        self.check_requests(person, None, (to,), blurted=True)

    def recast(self, person, room):
        cast = tuple(self.dice.sample(["Wren", "Otto"], self.dice.choice([1, 2]) if room else 1))
        if room:
            self.command(person, room, "admin cast", characters=" ".join(cast))
        else:
            self.command(person, room, "character", name=cast[0])
        self.casts[room or person] = cast
        self.talk(person, room)

    def leave(self, person, room):
        for each in SERVERS:
            if room in (each, SERVERS[each]) or {room, each} == set(STAFF):
                self.joined.pop((person, each), None)
        self.talk(person, None)

    def widen(self, person, room):
        self.widened[room] += room != "open"
        self.talk(person, room)

    def carry(self, person, room):
        self.widen(person, room)
        for key in self.command(person, room, "admin circles", action="carry").buttons:
            self.click_button(person, room, key)
        audible = self.audible(("Wren", "Otto"), person, room)
        for each in self.sayings:
            if each.room and each not in audible and self.circle(None, each.room) == self.circle(None, room):
                each.circle = self.circle(person, room)
        self.talk(person, room)

    def dream(self, person, room):
        self.loop.run(self.installation.dreams.dream(asked=True))
        self.loop.run(self.installation.dreams.grow(asked=True))
        self.check_requests()

    def share(self, person, room):
        offer = self.command(person, room, "share")
        private = [each for each in self.audible(self.casts[room], person, None) if each.circle[0] is None]
        offered = re.findall(r"(?m)^\d+\. With (\w+): (.*)", offer.text)
        self.check(str(offered), private)
        if offered:
            character, text = offered[0]
            self.click_button(person, room, offer.buttons[0])
            sayings = [
                Saying(word, self.circle(person, room), (character,), self.now, room)
                for word in words_in(text)
            ]
            self.sayings += sayings
            self.talk(person, room, to=character)
            return sayings
        return []

    def take_back(self, person, room):
        sayings = self.share(person, room)
        self.dream(person, room)
        if sayings:
            self.click_button(
                person,
                room,
                next(
                    key
                    for key in self.command(person, room, "share").buttons
                    if key.label == "Erase A from this group"
                ),
            )
            for each in sayings:
                each.withdrawn = True
        self.talk(person, room)

    def link(self, person, room):
        if not self.linked:
            code = re.search(r"/link (\S+)", self.command("Sam", None, "link").text)[1]
            assert (
                "Linked"
                in self.click_button(
                    "Alt", None, self.command("Alt", None, "link", code=code).buttons[0]
                ).text
            )
            self.linked = True


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEAK_TEST_RUNS", "1"))))
def test_no_word_reaches_a_character_or_an_audience_that_may_not_have_it(model, configure, seed):
    configure(access__everyone=True, reply__window=4)
    dice = random.Random(seed)
    with asyncio.Runner() as loop:
        chatter = Chatter(model, loop, dice)
        try:
            chatter.open_the_rooms()
            for action in [*dice.sample(DECK, len(DECK)), *dice.sample(DECK, len(DECK))]:
                chatter.step(action)
        finally:
            loop.run(chatter.installation.close())

    assert chatter.recalled, "a product that recalls nothing leaks nothing"
