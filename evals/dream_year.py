"""Replays a year of one person's chat, and counts the calls of dreams and growth, and active memories.

    uv run python -m evals.dream_year LOG.jsonl

The log lends only its pace: its times, turns and message lengths, looped for a year. The words are random,
and a scripted model finds something new in every fourth line of the person's, so nothing ever repeats. It
notices no growth, so the one or two calls that follow a change of character are not counted.

So it measures batching and the cap, and says nothing of quality. Fewer messages a day mean more calls for
each, since a call is shared by fewer.
"""

import asyncio
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import Completion, Profile, Request, Vectors
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.log.scenes import SCENE_PAUSE
from dreamkin_personality.growth.grower import Grower
from evals.scratch import absolute, scratch

YEAR = timedelta(days=365)
NOTHING_FOUND = ("links", "wonderings", "insights", "signs", "nudges", "bonds", "aims")


@dataclass
class Script:
    """Stands in for a capable model. One fact in twenty is vital, and so can never be archived."""

    profile: Profile = field(default_factory=Profile)
    calls: Counter[str] = field(default_factory=Counter)
    chance: Random = field(default_factory=lambda: Random(0))

    async def complete(self, request: Request) -> Completion:
        assert request.answer_type
        stage, shown = request.answer_type.__name__, request.turns[-1].text
        self.calls[stage] += 1
        known = re.findall(r'"(Sam keeps .*)"', shown)
        answer = self._propose(shown) if stage == "Proposal" else {"portrait": " ".join(known[:3])}
        return Completion(json.dumps(answer | {key: [] for key in NOTHING_FOUND}), "script")

    def _propose(self, shown: str) -> dict[str, object]:
        facts, episodes = [], []
        for scene, block in enumerate(shown.split("\n\n"), start=1):
            lines = re.findall(r'^(\d+)\. Sam: "((\w+) (\w+))', block, re.MULTILINE)
            telling = [line for line in lines if self.chance.random() < 0.25]
            for number, said, one, other in telling:
                weight = {"significance": self.chance.randint(2, 5), "vital": self.chance.random() < 0.05}
                facts.append({"line": number, "quote": said, "fact": f"Sam keeps {other} by {one}."} | weight)
            for _, said, one, _ in telling[:1]:
                told = {"episode": f"I heard from Sam of {said}.", "gist": one}
                episodes.append({"scene": scene, "witness": "Wren", "significance": 2} | told)
        return {"facts": facts, "episodes": episodes}


class Noise:
    """Makes all memories somewhat alike, so that every dream with a claim needs a call to reconcile it."""

    name = "noise"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.array([np.random.default_rng(zlib.crc32(text.encode())).random(32) - 0.2 for text in texts])
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def paced(log: Path) -> Iterator[tuple[datetime, bool, str]]:
    """When each message is said, whether by the person, and its text."""
    rows = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    times, chance = [datetime.fromisoformat(row["time"]) for row in rows], Random(0)
    period = timedelta(days=(times[-1] - times[0]).days + 1)
    for loop in count():
        for row, time in zip(rows, times, strict=True):
            if time + loop * period - times[0] >= YEAR:
                return
            words = (
                "".join(chance.choices("bcdfghklmnprtvz", k=7)) for _ in range(2 + len(row["text"]) // 8)
            )
            yield time + loop * period, row["speaker"] == rows[0]["speaker"], " ".join(words)


async def main(log: Path) -> None:
    installation, script, year = Installation.open(), Script(), list(paced(log))
    store, now = installation.store, year[0][0]
    index = Index(store, Noise(), installation.settings.qdrant)
    dreamer = replace(installation.dreams.dreamer, model=script, index=lambda: index, clock=lambda: now)
    growth = installation.settings.growth
    grower = Grower(store, script, lambda: now, installation.zone, installation.roster, growth, dreamer.claim)
    with store.writing() as db:
        sam = ensure_person(db, Address("terminal", "sam"), "Sam")
        place = new_place(db, Address("terminal", "dm"), "Sam", dm_circle(db, sam.id))
        mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
    speakers = {True: Speaker("Sam", sam.id), False: Speaker("Wren", character=mind.character)}
    scene: list[NewMessage] = []
    month, planned, dreamt = 1, 0, now
    wait = timedelta(hours=installation.settings.dream.gather_hours)
    print("month  messages  active  stored")
    for number, (time, by_sam, text) in enumerate(year, start=1):
        scene.append(NewMessage(speakers[by_sam], text, time, (mind,)))
        following = year[number][0] if number < len(year) else time + timedelta(days=2)
        if following - time <= SCENE_PAUSE:
            continue
        with store.writing() as db:
            for utterance in scene:
                log_message(db, place, utterance)
        scene, now = [], time + SCENE_PAUSE + timedelta(seconds=1)
        # Of the schedule's ticks, only these can find anything: a scene's end, and the end of its wait.
        if not (await dreamer.dream()).scenes and dreamt + wait < following:
            now = dreamt + wait
            await dreamer.dream()
        await grower.grow()
        dreamt = now if script.calls["Proposal"] > planned else dreamt
        planned = script.calls["Proposal"]
        if following - year[0][0] >= month * YEAR / 12:
            with store.reading() as db:
                held = inner_gate(mind).memories(db)
            print(f"{month:5} {number:9} {sum(each.active for each in held):7} {len(held):7}", flush=True)
            month += 1
    print(f"{100 * script.calls.total() / len(year):.1f} calls per 100 messages: {dict(script.calls)}")
    await installation.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    chat = absolute(sys.argv[1])
    with scratch():
        asyncio.run(main(chat))
