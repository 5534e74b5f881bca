"""Sam's DM with Wren, on a clock that the test moves, and answers for a model that dreams it."""

import json
import re
from datetime import timedelta

from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.records import MemoryKind
from tests.support.stored import everything_stored
from tests.support.world import World


class Sleeper:
    def __init__(self, installation):
        self.installation = installation
        self.world = World(None)
        installation.clock = lambda: self.world.now

    def does(self, act):
        with self.installation.store.writing() as self.world.db:
            return act(self.world, self.world.dm("Sam"))

    def says(self, *lines):
        return self.does(lambda world, dm: [world.say("Sam", dm, line) for line in lines])

    async def dreams(self, **after):
        self.world.now += timedelta(**(after or {"days": 2}))
        return await self.installation.dreams.dream()

    def held(self, kind=MemoryKind.FACT):
        found = self.does(lambda world, dm: inner_gate(world.mind("Wren", dm)).memories(world.db))
        return [memory for memory in found if memory.kind is kind]

    def believes(self, kind=MemoryKind.FACT):
        return [memory.text for memory in self.held(kind) if memory.active]

    def memories(self, kind=MemoryKind.FACT):
        found = self.held(kind)
        sources = self.does(lambda world, dm: world.gate("Wren", dm).sources(world.db, [m.id for m in found]))
        return [(memory.text, [line.text for line in sources[memory.id]]) for memory in found]

    @property
    def stored(self):
        return self.does(lambda world, dm: everything_stored(world.db))


def finding(claims):
    """A model that makes of each line in `claims` its sentence: a fact, or a dict of a fact's or goal's
    fields.
    """

    def dream(asked):
        found = [
            {"line": int(number), "quote": line, "significance": 3}
            | (claims[line] if isinstance(claims[line], dict) else {"fact": claims[line]})
            for number, line in re.findall(r'^(\d+)\. \w+: "(.*)"$', asked.last, re.MULTILINE)
            if line in claims
        ]
        return json.dumps({kind + "s": [each for each in found if kind in each] for kind in ("fact", "goal")})

    return dream


def advising(move, new, old):
    """A model that links the last note holding `new` to the first holding `old`."""

    def reconcile(asked):
        notes = list(enumerate(asked.last.splitlines(), start=1))
        news = [number for number, note in notes if new in note and "NEW" in note]
        olds = [number for number, note in notes if old in note]
        return json.dumps({"links": [{"new": each, "move": move, "old": olds[0]} for each in news if olds]})

    return reconcile


def judging(faults):
    """A second look that finds each note true, unless it holds a word in `faults`, which gives its verdict."""

    def look(asked):
        notes = re.findall(r"^Note (\d+), .*?: (.*)$", asked.last, re.MULTILINE)
        verdicts = [(number, [faults[word] for word in faults if word in text]) for number, text in notes]
        return json.dumps(
            {"notes": [{"note": int(n), "verdict": [*found, "true"][0]} for n, found in verdicts]}
        )

    return look
