"""How fast messages are logged in 32 circles, side by side and under one lock, with PostgreSQL 2 ms away.

Run it as: POSTGRES_FSYNC=on .ci/with-servers uv run python -m evals.write_lock [MILLISECONDS]
"""

import asyncio
import multiprocessing
import os
import selectors
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import URL, make_url

from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import Place, new_place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.store.migrations import migrate
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.transactions import Connection, Store
from evals.servers import free_port

CIRCLES, SECONDS, ROUNDS = 32, 3, 3


def relay(port: int, server: URL, seconds: float, listening: "multiprocessing.synchronize.Event") -> None:
    """Pass bytes between clients and the server, and hold back each answer."""

    class End(asyncio.Protocol):
        def __init__(self, other: "End | None" = None) -> None:
            self.other = other

        def connection_made(self, transport: asyncio.Transport) -> None:
            self.transport, self.is_server = transport, self.other is not None
            if self.other:
                self.other.other = self
                self.other.transport.resume_reading()
            else:
                transport.pause_reading()
                self.connecting = loop.create_task(
                    loop.create_connection(lambda: End(self), server.host, server.port)
                )

        def data_received(self, data: bytes) -> None:
            if self.is_server:
                loop.call_later(seconds, self.other.transport.write, data)
            else:
                self.other.transport.write(data)

        def connection_lost(self, error: Exception | None) -> None:
            if self.other:
                self.other.transport.close()

    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())  # epoll rounds a wait up to a millisecond
    loop.run_until_complete(loop.create_server(End, "127.0.0.1", port))
    listening.set()
    loop.run_forever()


def furnish(db: Connection) -> list[tuple[Place, NewMessage]]:
    talkers = []
    for _ in range(CIRCLES):
        address = Address("eval", os.urandom(8).hex())
        person = ensure_person(db, address, "Sam")
        place = new_place(db, address, "Sam", dm_circle(db, person.id))
        mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
        talkers.append((place, NewMessage(Speaker("Sam", person.id), "Hello", datetime.now(UTC), (mind,))))
    return talkers


async def rate(store: Store, talkers: Sequence[tuple[Place, NewMessage]], *, named: bool) -> float:
    began = time.monotonic()

    async def talk(place: Place, message: NewMessage) -> int:
        writes = 0
        while time.monotonic() < began + SECONDS:
            await (store.within(Scope.place(place.id)) if named else store).write(log_message, place, message)
            writes += 1
        return writes

    return sum(await asyncio.gather(*(talk(*each) for each in talkers))) / (time.monotonic() - began)


async def compare(url: URL) -> None:
    settings = DatabaseSettings.model_validate({"url": url.render_as_string(hide_password=False)})
    with closing(Store(Postgres(settings))) as store:
        migrate(store)
        talkers = await store.write(furnish)
        await rate(store, talkers, named=True)  # it opens the connections
        print("| Messages logged a second | One lock | Side by side | Ratio |\n|---|---|---|---|")
        for number in range(1, ROUNDS + 1):
            alone, beside = [await rate(store, talkers, named=named) for named in (False, True)]
            print(f"| Round {number} | {alone:.0f} | {beside:.0f} | {beside / alone:.1f} |", flush=True)


if __name__ == "__main__":
    direct, port, listening = make_url(os.environ["TEST_POSTGRES_URL"]), free_port(), multiprocessing.Event()
    delay = float(sys.argv[1] if sys.argv[1:] else 2) / 1000
    multiprocessing.Process(target=relay, args=(port, direct, delay, listening), daemon=True).start()
    listening.wait(60)
    asyncio.run(compare(direct.set(port=port)))
