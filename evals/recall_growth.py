"""How replying slows as a mind grows, and what many people cost in memory and start-up time.

Logs are made by repeating a set's messages, each with its real vector. Replies go the whole way, from the
event to a request at an endpoint on loopback. Each measurement runs in a process of its own.

The minds have no memories. A time is the median of 60 questions, with no wait for a burst. The figure for
memory needs Linux, and leaves out the built-in model.
"""

import asyncio
import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from sqlalchemy import ColumnElement, Connection, Table, insert, select

from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.index.vectors import save_vectors
from dreamkin_memory.log.appending import NewMessage, add_history
from dreamkin_memory.log.locations import Where, local_place, locate
from dreamkin_memory.log.minds import Mind, ensure_character, ensure_mind, note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.store.tables.conversations import items, messages, scenes, witnesses
from dreamkin_memory.store.transactions import batches
from evals.recall_data import arguments, read_sets, remembering
from evals.scratch import EMBEDDER, scratch, variables

SIZES = (5_000, 50_000)
SCENE = 25  # messages
TURNS = 60
ACTIVE, EACH = 50, 1_000

Lines = Sequence[tuple[str, object]]  # texts, each with its vector


class Endpoint(BaseHTTPRequestHandler):
    arrivals: list[float]

    def do_POST(self) -> None:
        self.arrivals.append(time.perf_counter())
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"index": 0, "message": {"role": "assistant", "content": "Mm-hm."}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def open_home() -> Installation:
    """The installation of the `scratch` that this process, or its parent, is in."""
    Endpoint.arrivals = []
    server = HTTPServer(("127.0.0.1", 0), Endpoint)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(variables({"model__base_url": url, "model__name": "loopback"}))
    return Installation.open()


def fill(sizes: Sequence[int], active: int, lines: Lines) -> None:
    """One person for each size. Those who are not active have a copy of the first log, with no vectors."""
    installation = open_home()
    for number, size in enumerate(sizes):
        with installation.store.writing() as db:
            location = locate(db, Where(f"Sam{number}", None), create=True)
            mind = ensure_mind(db, ensure_character(db, "Wren"), location.circle.id)
            place = local_place(db, location)
            if number >= active:
                copy_first_log(db, place, mind, number)
                continue
            speakers = (
                Speaker(location.person.name, location.person.id),
                Speaker("Wren", character=mind.character),
            )
            start = datetime.now(UTC) - timedelta(hours=8 * (size // SCENE + 6))
            times = [start + timedelta(hours=8 * (n // SCENE), minutes=n % SCENE) for n in range(size)]
            texts = [lines[n % len(lines)][0] for n in range(size)]
            history = [NewMessage(speakers[n % 2], texts[n], times[n], (mind,)) for n in range(size)]
            add_history(db, place, history)
            for batch in batches(inner_gate(mind).messages(db), len(lines)):
                made = {line.id: vector for line, (_, vector) in zip(batch, lines, strict=False)}
                save_vectors(db, installation.settings.embedder.name, batch, made)
    asyncio.run(installation.close())


def copy_first_log(db: Connection, place: Place, mind: Mind, number: int) -> None:
    """Logging a million messages one by one would take most of the run."""

    def copy(table: Table, among: ColumnElement[bool], **changed: object) -> None:
        values = [changed.get(column.name, column) for column in table.c]
        db.execute(insert(table).from_select(list(table.c), select(*values).where(among)))

    step, scene_step = number * EACH, number * EACH // SCENE
    here = {"place_id": place.id, "circle_id": place.circle.id}
    copy(items, items.c.id <= EACH, id=items.c.id + step)
    copy(scenes, scenes.c.id <= EACH // SCENE, id=scenes.c.id + scene_step, **here)
    theirs = {"scene_id": messages.c.scene_id + scene_step, "person_id": messages.c.person_id + number}
    copy(messages, messages.c.id <= EACH, id=messages.c.id + step, **here, **theirs)
    copy(witnesses, witnesses.c.message_id <= EACH, message_id=witnesses.c.message_id + step, mind_id=mind.id)
    note_changes(db, mind.id, range(step + 1, step + EACH + 1))


async def wait_for_request(installation: Installation, number: int, text: str) -> float:
    """Milliseconds from a message's arrival to the model's receiving its prompt."""
    chat = App(installation).chat(f"Sam{number}", "Wren")
    await chat.characters()  # which makes its place
    Endpoint.arrivals.clear()
    started = time.perf_counter()
    await chat.say(text)
    return (Endpoint.arrivals[0] - started) * 1000


async def one_mind(queries: Sequence[str]) -> tuple[float, float]:
    installation = open_home()
    await installation.warm_up()
    with installation.store.writing() as db:
        mind = ensure_mind(db, ensure_character(db, "Wren"), locate(db, Where("Sam0", None)).circle.id)
    started = time.perf_counter()
    installation.memory.index.load(mind.id)
    cold = time.perf_counter() - started
    waits = [await wait_for_request(installation, 0, query) for query in queries[:TURNS]]
    await installation.close()
    return cold, median(waits)


async def many_people(queries: Sequence[str], active: int) -> tuple[float, float]:
    started = time.perf_counter()
    installation = open_home()
    await installation.warm_up()
    start_up = time.perf_counter() - started
    for turn in range(2 * active):
        await wait_for_request(installation, turn % active, queries[turn])
    await installation.close()
    return start_up, peak_megabytes()


def peak_megabytes() -> float:
    """On Linux, where the figure from `resource` would be inherited from the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def finish(work: Callable, *given: object) -> tuple[float, float]:
    return asyncio.run(work(*given))


def apart(work: Callable, *given: object) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(finish, work, *given).result()


def main() -> None:
    parser = arguments(__doc__, "a set of one-to-one conversations")
    parser.add_argument("--people", type=int, default=1000, help="how many are stored; 0 skips that part")
    options = parser.parse_args()
    conversations = next(iter(read_sets(options.data).values()))
    said = [line for conversation in conversations for line in conversation.lines.values()]
    queries = [ask.query for conversation in conversations for ask in conversation.asks][::5]
    with remembering(options.vectors) as embedder:
        vectors = embedder.embed([f"{line['speaker']}: {line['text']}" for line in said])
    lines = [(line["text"], vector) for line, vector in zip(said, vectors, strict=True)]
    waits = []
    for size in SIZES:
        with scratch(EMBEDDER) as home:
            fill([size], 1, lines)
            cold, wait = apart(one_mind, queries)
            disk = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
        waits.append(wait)
        print(
            f"{size:,} messages: ready from cold in {cold:.2f} s, event to request {wait:.0f} ms", flush=True
        )
        print(f"{disk / size / 1000:.1f} kB of disk for each message")
    print(f"The larger takes {waits[1] / waits[0]:.2f} times as long.")
    for people in (1, options.people) if options.people else ():
        active = min(people, ACTIVE)
        with scratch(EMBEDDER):
            fill([EACH] * people, active, lines)
            start_up, peak = apart(many_people, queries, active)
        print(
            f"{people:,} stored, {active} active: start-up {start_up:.2f} s, peak {peak:.0f} MB", flush=True
        )


if __name__ == "__main__":
    main()
