"""Random histories of talking, editing, forgetting, dreaming and crashing."""

import asyncio
import itertools
import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
from hypothesis import Phase, given, settings, strategies as st
from sqlalchemy import select

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import Completion, Profile
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.log.records import MemoryKind
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.privacy.erasure import erase, revise_message
from dreamkin_memory.privacy.rights import rights_of, roots_of
from dreamkin_memory.store.tables.conversations import derivations
from tests.support.model_server import bag_of_words
from tests.support.stored import everything_stored
from tests.support.world import World

MARK = re.compile(r"zq\d+x")
_numbers = itertools.count()


class CrashError(Exception):
    pass


class Words:
    name = "words"

    def embed(self, texts):
        rows = np.array([bag_of_words(text) for text in texts], dtype=np.float32) + 1e-6
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Life:
    """One person's history.

    It is also the model: a gossip who works every word it is shown into its answer.
    """

    profile = Profile()

    def __init__(self, installation, index, links):
        self.store, self.index, self.links = installation.store, index, itertools.cycle(links)
        self.world, self.name = World(None), f"Sam{next(_numbers)}"
        self.dm, self.mind = self.write(lambda w: (w.dm(self.name), w.mind("Wren", w.dm(self.name))))
        self.dreamer = replace(
            installation.dreams.dreamer, model=self, index=lambda: index, clock=lambda: self.world.now
        )
        self.forgotten, self.meanwhile = set(), []

    def write(self, act):
        with self.store.writing() as self.world.db:
            return act(self.world)

    def read(self, what):
        with self.store.reading() as db:
            return getattr(inner_gate(self.mind), what)(db)

    def pick(self, what, choice):
        found = self.read(what)
        return found[choice % len(found)] if found else None

    def talk(self, choice):
        self.world.tick(hours=choice % 2)
        recalled = self.read("memories")[-2:]
        said = self.write(lambda w: w.say(self.name, self.dm, f"I keep bees zq{next(_numbers)}x"))
        echo = " ".join(MARK.findall(str([said, *recalled])))
        self.write(lambda w: w.reply(self.dm, echo, to=said, recalled=recalled))

    def edit(self, choice):
        if (line := self.pick("messages", choice)) and line.speaker.person:
            self.write(lambda w: revise_message(w.db, line.id, f"I keep bees zq{next(_numbers)}x", w.now))
            self.forgotten |= set(MARK.findall(line.text))

    def forget(self, choice):
        before = self.own_words()
        if item := self.pick("memories" if choice % 2 else "messages", choice // 2):
            with self.store.writing() as db:
                rights = rights_of(db, self.dm.circle.person, self.dm, admin=True)
                erase(db, roots_of(db, rights, item), self.world.now)
        self.forgotten |= before - self.own_words()

    def dream(self, choice):
        self.world.tick(days=2)
        with suppress(CrashError):
            asyncio.run(self.dreamer.dream(asked=True, circle=self.dm.circle.id))
        self.meanwhile = []

    def crash(self, choice):
        def die():
            raise CrashError

        self.meanwhile = [lambda: None] * (choice % 3) + [die]
        self.dream(choice)

    def interrupt(self, choice):
        self.meanwhile = [lambda: None] * (choice % 3) + [
            lambda: (self.edit if choice > 60 else self.forget)(choice)
        ]
        self.dream(choice)

    def own_words(self):
        return {MARK.search(line.text)[0] for line in self.read("messages") if line.speaker.person}

    async def complete(self, request):
        shown = request.turns[-1].text
        assert not self.forgotten & set(MARK.findall(str(request)))
        if self.meanwhile:
            self.meanwhile.pop(0)()
        marks, lines = " ".join(sorted(set(MARK.findall(shown)))[-3:]), shown.splitlines()
        told = re.findall(r'^(\d+)\. Sam\d+: "(I keep bees (\w+))"', shown, re.MULTILINE)
        answer = {
            "facts": [
                {"line": n, "quote": said, "fact": f"{self.name} keeps bees {mark}.", "significance": 3}
                for n, said, mark in told
            ],
            "episodes": [
                {
                    "scene": n,
                    "witness": "Wren",
                    "episode": f"I heard of bees {marks}",
                    "gist": marks,
                    "significance": 3,
                }
                for n in (1, 2)
            ],
            "things": [{"name": mark, "kind": "thing", "aliases": marks.split()} for _, _, mark in told],
            "links": [
                {"new": n, "move": next(self.links), "old": n - 1} for n in range(2, len(lines) + 1, 2)
            ],
            "portrait": f"Keeps bees {marks}.",
            "insights": [],
            "wonderings": [],
        }
        return Completion(json.dumps(answer), "gossip")

    def check(self):
        held, lines = self.read("memories"), self.read("messages")
        alive = {each.id for each in (*held, *lines)}
        with self.store.reading() as db:
            assert not self.forgotten & set(MARK.findall(everything_stored(db)))
            for memory in held:
                links = db.execute(select(derivations).filter_by(derived_id=memory.id)).all()
                assert any(link.role in EVIDENCE for link in links)
                assert {link.source_id for link in links} <= alive
                assert memory.superseded_by in {None, *alive}
        self.index.load(self.mind.id)
        with self.index.holding([self.mind.id]) as loaded:
            columns = loaded[self.mind.id].columns
            assert set(columns["id"][columns["alive"]]) <= alive


STEPS = st.tuples(
    st.sampled_from(["talk", "talk", "edit", "forget", "dream", "crash", "interrupt"]), st.integers(0, 99)
)
LINKS = st.lists(st.sampled_from(["repeats", "replaces", "conflicts"]), min_size=1, max_size=3)


def test_every_memory_has_living_sources_and_forgotten_words_are_in_no_table_index_or_prompt(model):
    installation = Installation.open()
    index = Index(installation.store, Words(), installation.settings.qdrant)

    @settings(max_examples=5, phases=[Phase.generate])
    @given(st.lists(STEPS, min_size=6, max_size=12), LINKS)
    def live(steps, links):
        life = Life(installation, index, links)
        for action, choice in [("talk", 0), ("talk", 1), ("talk", 0), *steps, ("dream", 0)]:
            getattr(life, action)(choice)
            if action not in ("talk", "crash"):
                life.check()
        facts = [each for each in life.read("memories") if each.kind is MemoryKind.FACT]
        with life.store.reading() as db:
            behind = inner_gate(life.mind).sources(db, [each.id for each in facts])
        assert len({each.text for each in facts}) == len(facts)
        assert set(MARK.findall(str(behind))) >= life.own_words() - barred_words(life)

    live()
    asyncio.run(installation.close())


def barred_words(life):
    with life.store.reading() as db:
        barred = barred_to(db, life.mind.id)
    return set(MARK.findall(str([line for line in life.read("messages") if line.id in barred])))
