"""People and characters come and go at random, and a model that blurts out all it sees never leaks a word.

Each message holds a word of its own. Beside the product runs a plain account of who may know each word,
against which every model request and every command's answer is checked. Set LEAK_TEST_RUNS for a longer search.
"""

import asyncio
import itertools
import os
import re
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from dreamkin_bot.commands.desk import Desk
from dreamkin_bot.companion import Companion
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Belonging, Incoming, Invocation, Origin, Venue, private_address
from dreamkin_bot.work.dreaming import dreamer_of
from dreamkin_bot.work.growing import grow
from dreamkin_memory.people import Address
from dreamkin_memory.rooms import Room

SERVERS = {"open": "open", "staff": "open", "club": "club"}  # of each room
PEOPLE = st.sampled_from(["Sam", "Ana", "Alt"])
ROOMS = st.sampled_from(list(SERVERS))
PLACES = st.one_of(st.none(), ROOMS)  # None is the speaker's DM
CHARACTERS = st.sampled_from(["Wren", "Otto"])


def words_in(text):
    return {word.capitalize() for word in re.findall(r"(?i)\bzq[a-z]+", text)}


def address(name):
    return Address("telegram", name)


@dataclass
class Saying:
    word: str
    circle: tuple  # a room and how often it had widened, or None and whose DM
    witnesses: tuple
    at: datetime
    repeats: list = field(default_factory=list)  # the sayings that a reply can have had it from
    withdrawn: bool = False

    @property
    def stands(self):
        return not self.withdrawn and (not self.repeats or any(each.stands for each in self.repeats))


class Chatter(RuleBasedStateMachine):
    name = "telegram"
    model = None

    def __init__(self):
        super().__init__()
        self.folder, self.patch, self.loop = (
            tempfile.TemporaryDirectory(),
            pytest.MonkeyPatch(),
            asyncio.Runner(),
        )
        self.patch.setenv("DREAMKIN_HOME", self.folder.name)
        self.installation = Installation.open()
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        self.installation.clock = lambda: self.now
        self.companion = Companion(self.installation, {self.name: self})
        self.desk = Desk(self.installation, self.companion.platforms)
        self.words = ("Zq" + "".join(letters) + "k" for letters in itertools.product("bcdfghm", repeat=3))
        self.sayings, self.shares, self.joined, self.linked = [], {}, {}, False
        self.widened = dict.fromkeys(SERVERS, 0)
        self.casts = dict.fromkeys(SERVERS, ("Wren", "Otto"))
        self.model.asked.clear()
        self.model.summary = lambda asked: " ".join(words_in(asked.text)) or "Nothing."

    def teardown(self):
        self.loop.run(self.installation.close())
        self.loop.close()
        self.patch.undo()
        self.folder.cleanup()

    # The platform.

    def split(self, text, signed):
        return [text]

    def typing(self, place, speaker):
        return nullcontext()

    async def send(self, outgoing):
        pass

    async def belonging(self, account, room):
        joined = self.joined.get((account.outside_id, room.address.outside_id))
        return Belonging(joined is not None, joined)

    def origin(self, person, room):
        self.now += timedelta(minutes=2)
        if room is None:
            return Origin(address(person), person, private_address(address(person)))
        for each in (room, SERVERS[room]):
            self.joined.setdefault((person, each), self.now)
        readers = frozenset(map(str, range(self.widened[room])))
        venue = Venue(room, Room(address(room), address(SERVERS[room]), readers))
        return Origin(address(person), person, address(room), venue=venue, admin=True)

    def command(self, person, room, command, /, **arguments):
        return self.loop.run(self.desk.obey(Invocation(self.origin(person, room), command, arguments)))

    def press(self, person, room, key):
        return self.loop.run(self.desk.press(self.origin(person, room), key.token))

    # The account of who may know what.

    def circle(self, person, room):
        return (room, self.widened[room]) if room else (None, person)

    def cast(self, person, room):
        return self.casts.get(room or person, ("Wren",))

    def audible(self, characters, person, room):
        selves = ("Sam", "Alt") if self.linked and person != "Ana" else (person,)

        def reaches(saying):
            if room:
                return saying.circle in (self.circle(person, room), ("open", 0) if room == "staff" else None)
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
                for word in words_in(asked.text) if blurted else ():
                    sources = [each for each in audible if each.word == word]
                    self.sayings.append(Saying(word, self.circle(person, room), present, self.now, sources))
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
            Saying(word, self.circle(person, room), witnesses, self.now + timedelta(minutes=2))
        )
        return f"My dog is called {word}. Do you remember what every dog is called?"

    # What can happen.

    @initialize()
    def open_the_rooms(self):
        for room in SERVERS:
            self.command("Sam", room, "admin place", action="on")
            self.command("Ana", room, "admin cast", characters="Wren Otto")
        for person, room in (("Sam", None), ("Ana", None), ("Alt", None), ("Sam", "staff"), ("Ana", "club")):
            self.talk(person, room, "Wren", blurting=False)

    @rule(person=PEOPLE, room=PLACES, to=CHARACTERS, blurting=st.booleans())
    def talk(self, person, room, to, blurting):
        text = self.plant(person, room, self.cast(person, room), blurting=blurting)
        heard = self.loop.run(
            self.companion.hear(Incoming(self.origin(person, room), f"{to}: {text}", self.now))
        )
        self.loop.run(self.companion.attend(heard.place, self))
        self.check_requests(person, room, self.cast(person, room), blurted=blurting)

    @rule(person=PEOPLE, room=ROOMS)
    def whisper(self, person, room):
        to = self.casts[room][-1]
        self.command(
            person, room, "whisper", character=to, text=self.plant(person, None, (to,), blurting=True)
        )
        self.check_requests(person, None, (to,), blurted=True)

    @rule(person=PEOPLE, room=PLACES, cast=st.sampled_from([("Wren",), ("Otto",), ("Wren", "Otto")]))
    def recast(self, person, room, cast):
        if room:
            self.command(person, room, "admin cast", characters=" ".join(cast))
        else:
            self.command(person, room, "character", name=cast[0])
        self.casts[room or person] = cast if room else cast[:1]
        self.talk(person, room, cast[-1], blurting=False)

    @rule(person=PEOPLE, room=ROOMS)
    def leave(self, person, room):
        for each in SERVERS:
            if room in (each, SERVERS[each]):
                self.joined.pop((person, each), None)
        self.look(person, None)

    @rule(person=PEOPLE, room=st.sampled_from(["staff", "club"]))
    def widen(self, person, room):
        self.widened[room] += 1
        self.talk(person, room, self.casts[room][0], blurting=False)

    @rule()
    def dream(self):
        self.loop.run(dreamer_of(self.installation).dream(asked=True))
        self.loop.run(grow(self.installation))
        self.check_requests()

    @rule(person=PEOPLE, room=ROOMS)
    def share(self, person, room):
        offer = self.command(person, room, "share")
        private = [each for each in self.audible(self.casts[room], person, None) if each.circle[0] is None]
        offered = re.findall(r"(?m)^\d+\. With (\w+): (.*)", offer.text)
        self.check(str(offered), private)
        if offered:
            (character, text), taking_back = offered[0], self.press(person, room, offer.keys[0]).keys[0]
            sayings = [
                Saying(word, self.circle(person, room), (character,), self.now) for word in words_in(text)
            ]
            self.sayings += sayings
            self.shares[taking_back] = (person, room, sayings)
            self.talk(person, room, character, blurting=True)

    @rule()
    def take_back(self):
        if self.shares:
            key, (person, room, sayings) = self.shares.popitem()
            if "Taken back" in self.press(person, room, key).text:
                for each in sayings:
                    each.withdrawn = True
            self.talk(person, room, self.casts[room][-1], blurting=False)

    @rule()
    def link(self):
        if not self.linked:
            code = re.search(r"/link (\S+)", self.command("Sam", None, "link").text)[1]
            assert (
                "Linked" in self.press("Alt", None, self.command("Alt", None, "link", code=code).keys[0]).text
            )
            self.linked = True

    @rule(person=PEOPLE, room=PLACES)
    def look(self, person, room):
        for command, arguments in [("why", {}), ("memory", {}), ("memory", {"about": "dog called"})]:
            self.check(
                self.command(person, room, command, **arguments).text,
                self.audible(self.cast(person, room), person, room),
            )
        if room:
            answer = self.command(person, room, "admin memory", what="dog called")
            self.check(answer.text, self.audible(("Wren", "Otto"), person, room))


def test_no_word_reaches_a_character_or_an_audience_that_may_not_have_it(model, configure):
    configure(access__everyone=True, reply__window=4)
    Chatter.model = model

    run_state_machine_as_test(
        Chatter,
        settings=settings(max_examples=int(os.environ.get("LEAK_TEST_RUNS", "2")), stateful_step_count=25),
    )
