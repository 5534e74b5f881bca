"""Peak memory and time of `dreamkin move`, at two sizes.

Run it as: POSTGRES_FSYNC=on .ci/with-servers uv run python -m evals.move_memory
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import psycopg

from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.knowledge import vectors
from evals.scratch import scratch


def fill(home: Home, messages: int) -> None:
    address = Address("terminal", "sam")
    with closing(Installation.open(home).store) as store, store.writing() as db:
        person = ensure_person(db, address, "Sam")
        place = new_place(db, address, "Sam", dm_circle(db, person.id))
        mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
        for number in range(messages):
            text = f"Message {number} is about kayaks and the weather. " * 3
            item = log_message(
                db, place, NewMessage(Speaker("Sam", person.id), text, datetime.now(UTC), (mind,))
            )
            add_rows(db, vectors, {"item_id": item, "embedder": "noise", "vector": os.urandom(384 * 4)})


def measure(messages: int) -> float:
    server, name = os.environ["TEST_POSTGRES_URL"], f"moved_{messages}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    with scratch() as folder:
        with ProcessPoolExecutor(1) as apart:  # a child's peak counts its parent's, so this one stays small
            apart.submit(fill, Home.under(folder), messages).result()
        command = [sys.executable, "-m", "dreamkin_bot", "move", f"{server.rpartition('/')[0]}/{name}"]
        began = time.monotonic()
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The move failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    took, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    print(f"{messages:,} messages: peak {peak:.0f} MiB, {took:.0f} s, {cpu:.0f} s of CPU", flush=True)
    return peak


if __name__ == "__main__":
    small, large = measure(5_000), measure(50_000)
    print(f"Ratio of peaks: {large / small:.2f}")
