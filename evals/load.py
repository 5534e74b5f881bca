"""How many replies a second one process sustains, and what further workers add.

The bot runs in this process, with the real embedder. Only the platform is a stand-in, because Telegram allows
one token 30 messages a second, and Discord 50 requests. Each talker writes, waits for the answer and writes
again at once, so the bot is never short of work. After a while another takes their seat.

With --workers, this process is only gateway and scheduler, and all share a PostgreSQL and a Redis server.

Each person has 200 messages and 20 memories, and no dream falls due. The first tenth of a run is left out of
its rate. Every process shares the machine's cores, so further workers add little on a small one.
"""

import argparse
import asyncio
import os
import platform
import shutil
import sys
import sysconfig
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import mean, quantiles

from dreamkin_bot.cli import main as dreamkin
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.events import Incoming
from dreamkin_bot.platforms.outgoing import Outgoing, OutgoingText
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.serve import serve
from dreamkin_memory.log.people import Address
from evals.fault_rig import Bot
from evals.load_model import lines_in
from evals.load_people import PLATFORM, origin_of, populate
from evals.scratch import absolute, scratch, variables
from evals.servers import Postgres, Process, Redis, free_port, wait_for
from tests.support.fake_platform import FakePlatform

_TURNS = (10, 30)  # that one person stays for
_TICK = 0.01  # seconds between looks at the event loop
_REPORTS = 10
_IN_FRONT = (ProcessRole.GATEWAY, ProcessRole.SCHEDULER)


@dataclass
class Crowd(FakePlatform):
    """A platform full of people."""

    core: Core
    installation: Installation
    lines: Sequence[str]
    away: deque[int]
    talking: int
    name: str = PLATFORM
    waits: list[float] = field(default_factory=list)  # from a message to its reply, since the last report
    _answered: dict[Address, asyncio.Event] = field(default_factory=dict)
    _ids: Iterator[int] = field(default_factory=count)

    def __post_init__(self) -> None:
        super().__init__()

    async def listen(self) -> None:
        await asyncio.gather(*(self._seat(Random(seat)) for seat in range(self.talking)))

    async def send(self, outgoing: Outgoing) -> str:
        if isinstance(outgoing, OutgoingText) and outgoing.place in self._answered:
            self._answered.pop(outgoing.place).set()
        return str(next(self._ids))

    async def _seat(self, random: Random) -> None:
        await asyncio.sleep(random.uniform(0, 5))
        while True:
            person = self.away.popleft()
            origin, turns = origin_of(person), random.randint(*_TURNS)
            first = random.randrange(len(self.lines) - turns)
            for line in self.lines[first : first + turns]:
                answered = self._answered[origin.place] = asyncio.Event()
                started = time.perf_counter()
                await self.core.hear(Incoming(origin, line, self.installation.clock(), str(next(self._ids))))
                await answered.wait()
                self.waits.append(time.perf_counter() - started)
            self.away.append(person)


async def watch(crowd: Crowd, seconds: float) -> None:
    """Print a line for each tenth of the run."""
    print("  second  replies/s  median wait  95% wait  longest stall  CPU a reply  memory")
    began, rates, stalls = time.perf_counter(), [], []
    for report in range(1, _REPORTS + 1):
        since, cpu, stall = time.perf_counter(), time.process_time(), 0.0
        while (before := time.perf_counter()) < began + seconds * report / _REPORTS:
            await asyncio.sleep(_TICK)
            stall = max(stall, time.perf_counter() - before - _TICK)
        waits, crowd.waits = crowd.waits, []
        rates.append(len(waits) / (before - since))
        stalls.append(stall)
        cuts = quantiles(waits, n=20) if len(waits) > 1 else [float("nan")] * 19
        each = (time.process_time() - cpu) / max(len(waits), 1)
        print(
            f"{before - began:8.0f} {rates[-1]:10.1f} {cuts[9]:10.1f} s {cuts[18]:7.1f} s"
            f" {stall * 1000:11.0f} ms {each * 1000:9.1f} ms {resident_megabytes():4.0f} MB",
            flush=True,
        )
    sustained, longest = mean(rates[1:]), max(stalls) * 1000
    print(f"After the first tenth: {sustained:.1f} replies a second. Longest stall: {longest:.0f} ms.")


def resident_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


async def run(options: argparse.Namespace, lines: Sequence[str]) -> None:
    installation = Installation.open()
    await installation.warm_up()
    dispatcher = Dispatcher(installation, _IN_FRONT if options.workers else tuple(ProcessRole))
    crowd = Crowd(dispatcher, installation, lines, deque(range(options.people)), options.talking)
    serving = asyncio.create_task(serve(installation, dispatcher, [crowd]))
    await watch(crowd, options.seconds)
    serving.cancel()
    await asyncio.wait([serving])
    await installation.close()


def scale_out(stack: ExitStack, folder: Path, settings: dict[str, str], workers: int) -> None:
    postgres, redis = Postgres(folder), Redis(folder)
    for server, stop in ((postgres, postgres.stop), (redis, redis.kill)):
        server.start()
        stack.callback(stop)
    if dreamkin(["move", postgres.url]):
        raise SystemExit(1)
    settings |= {"database__url": postgres.url, "work__redis_url": redis.url}
    for number in range(workers):
        worker = Bot(folder / f"worker{number}", settings, "run", "--role", "worker")
        worker.start()
        stack.callback(worker.kill)
        if not wait_for(lambda worker=worker: worker.get("/health"), 120):
            raise SystemExit(f"A worker did not start: {worker.lines[-3:]}")


def configure(settings: dict[str, str]) -> None:
    os.environ.update(variables(settings))


def prepare(folder: Path, people: int, lines: Sequence[str]) -> None:
    configure({"home": str(folder)})
    installation = Installation.open()
    populate(installation, people, lines[:2000])
    asyncio.run(installation.close())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chats", type=absolute, help="a folder of logs, whose lines both sides will say")
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--talking", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--workers", type=int, default=0, help="how many processes of their own")
    parser.add_argument(
        "--keep", type=absolute, help="a folder of your own in which to keep the people between runs"
    )
    options = parser.parse_args()
    lines = lines_in(options.chats)
    built = sysconfig.get_config_var("CONFIG_ARGS") or ""
    print(
        f"Python {platform.python_version()}, built {'with' if 'optimizations' in built else 'without'} PGO"
    )
    port = free_port()
    settings = {
        "model__base_url": f"http://127.0.0.1:{port}/v1",
        "model__name": "loopback",
        "access__everyone": "true",
        "privacy__consent": "notice",
        "safety__messages_a_minute": "1000",
    }
    with scratch(**settings) as folder, ExitStack() as stack:
        model = Process([sys.executable, "-m", "evals.load_model", str(port), "1", str(options.chats)])
        model.start()
        stack.callback(model.kill)
        people = options.keep or folder / "people"
        if not people.exists():  # in a process of its own, whose memory is not the bot's
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(prepare, people, options.people, lines).result()
        configure({"home": str(shutil.copytree(people, folder / "home"))})
        if options.workers:
            scale_out(stack, folder, settings, options.workers)
            configure(settings)
        asyncio.run(run(options, lines))


if __name__ == "__main__":
    main()
