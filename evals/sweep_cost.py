"""Times the queries that run on a timer or for every reply, in a small installation and in a large one.

    python -m evals.sweep_cost [POSTGRES_URL]

Each has 200 places with a message and a reply waiting. The large one has 100,000 places, three dreamt scenes
in each, 500,000 old outbox rows and as many model calls today. Each time is the best of several runs. A
PostgreSQL database must be empty, and is left full.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection, func, select, text

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.scheduler import find_due_circles
from dreamkin_bot.runtime.storage import open_store
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.dreams.ledger import settle_scenes
from dreamkin_memory.store.columns import metadata
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.transactions import batches
from dreamkin_memory.work import backlog, due_circles, outbox, sweep
from dreamkin_memory.work.spending import TokenTally, spent_since

NOW, BURST, BUSY = datetime(2026, 3, 1, tzinfo=UTC), timedelta(seconds=1.5), 200
PLACES = (range(1, 1001), range(1001, 100_001))  # of the small installation, and those added for the large
THEN = NOW - timedelta(hours=1)
TABLES = metadata.tables


def add_places(db: Connection, numbers: range) -> None:
    def add(table: str, row: Callable[[int], dict[str, object]], each: int = 1) -> None:
        for batch in batches(range(numbers.start * each, numbers.stop * each), 5000):
            add_rows(db, TABLES[table], *map(row, batch))

    def where(n: int) -> dict[str, object]:
        return {"id": n, "place_id": n // 3, "circle_id": n // 3}

    said = {"speaker": "Sam", "text": "hello", "said_at": THEN, "consent": "given"}
    add("people", lambda n: {"id": n, "name": "Sam"})
    add("circles", lambda n: {"id": n, "kind": "dm", "person_id": n})
    add(
        "places", lambda n: {"id": n, "platform": "wire", "outside_id": str(n), "name": "Sam", "circle_id": n}
    )
    add("minds", lambda n: {"id": n, "character_id": 1, "circle_id": n})
    add("casts", lambda n: {"place_id": n, "character_id": 1, "position": 0})
    add(
        "scenes",
        lambda n: where(n) | {"began_at": THEN, "ended_at": THEN, "closed": True, "imported": False},
        3,
    )
    add("items", lambda n: {"id": n, "kind": "message", "revision": 1}, 3)
    add("messages", lambda n: where(n) | said | {"scene_id": n}, 3)
    add("witnesses", lambda n: {"message_id": n, "mind_id": n // 3}, 3)
    dreamt = {"revision": 1, "at": THEN, "done": True, "failures": 0, "kept": 0, "dropped": 0}
    add("dreams", lambda n: {"mind_id": n // 3, "scene_id": n} | dreamt, 3)
    add(
        "grown_scenes", lambda n: {"mind_id": n // 3, "scene_id": n, "revision": 1, "day": THEN, "tick": 1}, 3
    )
    add("outbox", lambda n: {"place_id": n // 5, "notice": "Sent.", "state": "sent", "ended_at": THEN}, 5)
    call = {"at": NOW, "purpose": "reply", "model": "any", "tokens_read": 2400, "tokens_written": 50}
    add("calls", lambda n: call | {"person_id": n // 5, "outcome": "answered"}, 5)


def add_work(db: Connection) -> None:
    for n in range(1, BUSY + 1):
        owed = {"message_id": 3 * n, "character_id": 1, "place_id": n, "position": 0, "heard_at": THEN}
        add_rows(db, TABLES["unanswered"], owed)
        add_rows(db, TABLES["outbox"], {"place_id": n, "notice": "Waiting.", "state": "waiting"})


def milliseconds(db: Connection, query: Callable[[Connection], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        query(db)
        times.append(1000 * (time.perf_counter() - began))
    return min(times)


def settle(db: Connection) -> None:
    settle_scenes(db, NOW, timedelta(days=1))


def main(url: str | None = None) -> None:
    settings = Settings.model_construct(database=DatabaseSettings(url=url))
    queries = {
        "a worker's sweep": (
            lambda db: (sweep.places_to_answer(db, NOW, BURST, 256), due_circles.queued_dreams(db, 20)),
            21,
        ),
        "the gateway's sweep": (
            lambda db: (sweep.places_awaiting(db, NOW, BURST), sweep.places_to_send(db, NOW)),
            21,
        ),
        "reading a place's backlog": (lambda db: backlog.next_pending(db, 1), 21),
        "reading a place's outbox": (lambda db: outbox.next_to_send(db, 1, NOW, {}), 21),
        "looking for dreams": (lambda db: find_due_circles(db, settings, NOW), 21),
        "summing the day's calls": (lambda db: spent_since(db, NOW), 3),
        "the first tally of them": (lambda db: TokenTally(NOW).caught_up(db, NOW), 1),
        "each later tally": (lambda db: tally.caught_up(db, NOW).in_all(), 21),
    }
    with (
        tempfile.TemporaryDirectory() as home,
        closing(open_store(Home.under(Path(home)), settings)) as store,
    ):
        with store.writing() as db:
            if db.scalar(select(func.count()).select_from(TABLES["characters"])):
                sys.exit("That database is in use. Give an empty one.")
            add_rows(db, TABLES["characters"], {"id": 1, "key": "wren", "name": "Wren"})
        for numbers in PLACES:
            with store.writing() as db:
                add_places(db, numbers)
                if numbers.start == 1:
                    add_work(db)
                first = milliseconds(db, settle, 1)
                if url:
                    db.execute(text("ANALYZE"))
                later = milliseconds(db, settle, 21)
            print(f"{numbers.stop - 1:>7,} places: {later:9.2f} ms, settling scenes (at first {first:.0f})")
            with store.reading() as db:
                assert (
                    len(sweep.places_to_answer(db, NOW, BURST, 256))
                    == len(sweep.places_to_send(db, NOW))
                    == BUSY
                )
                tally = TokenTally(NOW).caught_up(db, NOW)
                for name, (query, runs) in queries.items():
                    print(f"{numbers.stop - 1:>7,} places: {milliseconds(db, query, runs):9.2f} ms, {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
