"""How long the studio's pages take on a mind with 50,000 messages, beside one with 500.

    uv run python -m evals.studio_speed

The messages are invented, and no model is called. Each mind has a scene and a dream for every 20 messages, a
trace for every reply, and a memory for every 10 messages, 800 of them active at most. The two minds take
turns, so that a busy machine slows both alike. Times are those of whole requests over loopback.
"""

import asyncio
import random
import time
from collections.abc import Callable
from datetime import timedelta
from statistics import median

import httpx2
from sqlalchemy import Connection, insert

from dreamkin_bot.web.studio.application import studio_open
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, add_history
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.records import MemoryKind, Provenance, Speaker
from dreamkin_memory.memories.entities import Relation
from dreamkin_memory.memories.storing import NewMemory, remember, update_memory
from dreamkin_memory.store.tables.conversations import derivations, traces
from dreamkin_memory.store.tables.knowledge import dreams
from dreamkin_personality.character.dials import Dial
from dreamkin_personality.growth.step_history import add_step
from dreamkin_personality.growth.steps import Nudge, Pull
from evals.scratch import EMBEDDER, scratch_installation
from tests.support.world import World

SIZES = (500, 50_000)
ROUNDS = 5
WORDS = [
    a + b + c for a in "bdfgklmnprst" for b in ("a", "e", "oo", "u") for c in ("ck", "mble", "nd", "st", "w")
]


def fill(db: Connection, size: int) -> dict[str, str]:
    """Return the address of each page."""
    world, chance = World(db), random.Random(size)
    world.tick(days=-900)
    place, person = world.dm(f"Sam {size}"), world.person(f"Sam {size}")
    mind = world.mind("Wren", place)
    speakers = Speaker(person.name, person.id), Speaker("Wren", character=mind.character)

    def sentence() -> str:
        return " ".join(chance.choices(WORDS, k=14))

    pause = timedelta(days=850) / (size / 20)
    history = [
        NewMessage(
            speakers[n % 2], sentence(), world.now + pause * (n // 20) + timedelta(minutes=n % 20), (mind,)
        )
        for n in range(size)
    ]
    add_history(db, place, history)
    lines = inner_gate(mind).messages(db)
    traced = {"mind_id": mind.id, "model": "none", "prompt_tokens": 2000, "remarks": [], "remark_kinds": []}
    db.execute(insert(traces).values(traced), [{"id": reply.id} for reply in lines[1::2]])
    held = [
        {"derived_id": lines[n].id, "source_id": lines[n - back].id, "position": back}
        | {"role": Role.RECENT if back > 1 else Role.ANSWERED}
        for n in range(1, size, 2)
        for back in range(1, min(n, 10) + 1)
    ]
    db.execute(insert(derivations), held)
    for n in range(0, size, 10):
        line, dreamt = lines[n], lines[n - n % 20].said_at + timedelta(hours=1)
        tie = Relation(person.name, "knows", chance.choice(WORDS).capitalize())
        fact = NewMemory(
            MemoryKind.FACT, sentence(), [line], Provenance.TOLD, 0.8, 0.5, dreamt_at=dreamt, relations=[tie]
        )
        memory = remember(db, mind, fact)
        if n < size - 8000:
            update_memory(db, memory, archived=True)
        if n % 20 == 0:
            row = {"revision": 1, "done": True, "failures": 0, "kept": 2, "dropped": 1, "at": dreamt}
            db.execute(insert(dreams).values(scene_id=line.scene, mind_id=mind.id, **row))
            pull = Pull(chance.choice(list(Dial)), chance.choice([-1, 1]))
            add_step(db, mind, Nudge(pull), [line], dreamt, tick=n // 20 + 1)
    pages = {
        "Memories": "memories",
        "Memories, searched by words": f"memories?q={WORDS[0]}",
        "The same, archived ones too": f"memories?q={WORDS[0]}&standing=all",
        "One memory": f"memories/{memory}",
        "What erasing it takes": f"memories/{memory}/erase",
        "Contradictions": "contradictions",
        "Conversations": "conversations",
        "Conversations, searched": f"conversations?q={WORDS[1]}",
        "The same, for a word never said": "conversations?q=walrus",
        "One conversation": f"conversations/{lines[size // 2].scene}",
        "Graph": "graph",
        "Growth": "growth",
        "Dreams": "dreams",
        "Replies": "replies",
        "One reply": f"replies/{lines[-1].id}",
    }
    return {"Minds": "/minds"} | {name: f"/minds/{mind.id}/{path}" for name, path in pages.items()}


async def timed(client: httpx2.AsyncClient, path: str) -> tuple[float, float]:
    clocks: tuple[Callable[[], float], ...] = (time.perf_counter, time.process_time)
    before = [clock() for clock in clocks]
    (await client.get(path)).raise_for_status()
    wall, cpu = ((clock() - then) * 1000 for clock, then in zip(clocks, before, strict=True))
    return wall, cpu


async def main() -> None:
    async with scratch_installation(EMBEDDER, studio__port=0) as installation:
        small, large = [await installation.store.write(fill, size) for size in SIZES]
        async with (
            studio_open(installation) as entrance,
            httpx2.AsyncClient(
                base_url=entrance.partition("/enter")[0], timeout=120, trust_env=False
            ) as client,
        ):
            await client.get(entrance)
            await timed(client, small["The same, for a word never said"])
            _, first = await timed(client, large["The same, for a word never said"])
            print(f"The first search of the large log, which loads its mind: {first:.0f} ms of CPU\n")
            print("| Page | 500 messages, CPU ms | 50,000, CPU ms | 50,000, elapsed ms | Ratio of CPU |")
            print("|---|---|---|---|---|")
            for name in small:
                runs = [[await timed(client, each[name]) for each in (small, large)] for _ in range(ROUNDS)]
                few, many, elapsed = (median(run[i][j] for run in runs) for i, j in ((0, 1), (1, 1), (1, 0)))
                print(f"| {name} | {few:.0f} | {many:.0f} | {elapsed:.0f} | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
