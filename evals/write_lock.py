"""How many writes a second pass the one lock that PostgreSQL's writers share.

Run it as: POSTGRES_FSYNC=on .ci/with-servers uv run python -m evals.write_lock
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.store.migrations import migrate
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.rows import change_rows
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.tables.audience import people
from dreamkin_memory.store.transactions import Store

SECONDS = 4
THREADS = 4


def connect(file: Path | None) -> Store:
    if file:
        return Store(Sqlite(file, "00" * 32))
    return Store(Postgres(DatabaseSettings.model_validate({"url": os.environ["TEST_POSTGRES_URL"]})))


def write_until(store: Store, kind: str, start: float) -> int:
    address = Address("eval", os.urandom(8).hex())
    with store.writing() as db:
        person = ensure_person(db, address, "Sam")
        place = new_place(db, address, "Sam", dm_circle(db, person.id))
        mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
    time.sleep(max(start - time.time(), 0))
    writes = 0
    while time.time() < start + SECONDS:
        with store.writing_aside() if kind == "one row, aside" else store.writing() as db:
            if kind == "logging a message":
                log_message(
                    db, place, NewMessage(Speaker("Sam", person.id), "Hello", datetime.now(UTC), (mind,))
                )
            else:
                change_rows(db, people, {"id": person.id}, name=str(writes))
        writes += 1
    return writes


def one_process(file: Path | None, kind: str, start: float) -> int:
    with closing(connect(file)) as store, ThreadPoolExecutor(THREADS) as threads:
        return sum(threads.map(lambda _: write_until(store, kind, start), range(THREADS)))


def rate(file: Path | None, kind: str, processes: int) -> float:
    with ProcessPoolExecutor(processes) as pool:
        start = time.time() + 2
        running = [pool.submit(one_process, file, kind, start) for _ in range(processes)]
        return sum(each.result() for each in running) / SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sqlite = Path(folder) / "dreamkin.db"
        for each in (sqlite, None):
            with closing(connect(each)) as opened:
                migrate(opened)
        print("| Writes a second | SQLite | PostgreSQL | PostgreSQL, 3 processes |\n|---|---|---|---|")
        for kind in ("one row", "one row, aside", "logging a message"):
            rates = rate(sqlite, kind, 1), rate(None, kind, 1), rate(None, kind, 3)
            print(f"| {kind} | {' | '.join(f'{each:,.0f}' for each in rates)} |", flush=True)
