"""Talks to real `dreamkin run` processes while they and their servers are killed, and checks what is kept.

    python -m evals.faults roles     a gateway, a scheduler and two workers, on PostgreSQL and Redis
    python -m evals.faults single    one process on SQLite
    python -m evals.faults planted   a run for each check, with a fault that it must find, and one without

`--short` is for CI. Everything is on loopback, and is started and removed by the run itself. It needs Linux,
and for `roles` the programs of PostgreSQL and Redis.

In a full run, 2,000 messages go to 40 DMs and 10 groups. Replies are streamed, and the model fails a tenth of
them, half in mid-stream. Twelve faults strike, each while a message is being sent. In `roles` they are kills
of a worker, the gateway, Redis and the scheduler, restarts of PostgreSQL, and a frozen worker. In `single`
they are kills and a full disk, for which a file size limit of zero stands in.

Each reply names the messages that it answers, so order and completeness are judged from what people were
shown. A run fails if a message is lost, logged twice, unanswered, answered twice, out of order or never
dreamt, if half a reply is left standing, or if a dream is applied twice. Duplicate sends are only counted,
and so are the empty placeholders that a kill can leave in a Telegram group.
"""

import argparse
import itertools
import json
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import text

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.storage import open_store
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store.transactions import Store
from evals import fault_checks, fault_discord
from evals.fault_ends import MARK, OPERATOR, FlakyModel, SlowTelegram, Talkers
from evals.fault_rig import Bot
from evals.servers import Postgres, Redis, wait_for
from tests.support.bot_api import TOKEN

_KEY = "5a" * 32
_LEASE_SECONDS = 6
_DOWN_SECONDS = 3
_GRACE_SECONDS = 5  # that a planted run goes on for, once the one with nothing planted has ended
_START_SECONDS = 120
_CHECKS = (
    "lost",
    "logged twice",
    "unanswered",
    "answered twice",
    "out of order",
    "left unfinished",
    "dreams applied twice",
    "never dreamt",
)


@dataclass(frozen=True)
class Size:
    messages: int
    places: int
    rate: float  # messages a second
    stretches: int  # of talk, with one fault in each, so that a slow machine meets as many as a quick one
    patience: float  # seconds for the backlog, afterwards


FULL, SHORT, PLANTED = Size(2000, 50, 14, 12, 400), Size(210, 10, 6, 6, 200), Size(30, 5, 3, 1, 200)


class Run:
    def __init__(self, folder: Path, size: Size, stack: ExitStack, *, planted: bool) -> None:
        self.folder, self.size, self.stack = folder, size, stack
        places = size.places if planted else size.places // 2
        telegram = stack.enter_context(SlowTelegram(places))
        self.discord = None if planted else stack.enter_context(fault_discord.SlowDiscord(places))
        self.platforms: list[Talkers] = [telegram, *filter(None, [self.discord])]
        self.model = stack.enter_context(FlakyModel(0.4 if planted else 1, 0 if planted else 0.1))
        self.bots: list[Bot] = []
        self.faults: dict[str, Callable[[], None]] = {}
        self.struck = Counter[str]()
        self.database: str | None = None
        self.settings: dict[str, object] = {
            "key": _KEY,
            "model__base_url": f"{self.model.url}/v1",
            "model__name": "flaky",
            "model__retry_seconds": 0,  # so that every failure reaches the work that is being tested
            "embedder__base_url": f"{self.model.url}/v1",
            "embedder__name": "bag-of-words",
            "telegram__base_url": telegram.url,
            "access__everyone": True,
            "access__operators": f'["telegram:{OPERATOR}", "discord:{OPERATOR}"]',
            "privacy__consent": "notice",
            "safety__notices": False,
            "safety__messages_a_minute": 1000,
            "groups__stale_minutes": 1000,
            "reply__care": "quick",
            "reply__burst_seconds": 0.2,
            "dream__every_minutes": size.messages / size.rate / 600,
            "dream__gather_hours": 0,
            "work__lease_seconds": _LEASE_SECONDS,
            "monitoring__log_format": "json",
        }

    def bot(self, home: str, *arguments: str, module: str = "", **more: object) -> Bot:
        bot = Bot(self.folder / home, self.settings | more, *arguments, module=module)
        self.stack.callback(bot.kill)
        self.bots.append(bot)
        return bot

    def gateway(self, home: str, *arguments: str) -> Bot:
        tokens = {"telegram__token": TOKEN, "discord__token": fault_discord.TOKEN}
        return self.bot(home, self.discord.url, *arguments, module="evals.fault_discord", **tokens)

    def as_planted(self, plant: str) -> None:
        """A short window makes several replies in a place, however slow the machine."""
        self.bot("one", plant, "run", module="evals.fault_plants", telegram__token=TOKEN, reply__window=4)

    def as_one(self) -> None:
        bot = self.gateway("one", "run")
        self.faults = {"process killed": lambda: _restart(bot), "disk filled": lambda: _fill_disk(bot)}

    def as_roles(self) -> None:
        """Each has a folder of its own, as on its own machine, so a killed one's leases must run out."""
        postgres, redis = Postgres(self.folder), Redis(self.folder)
        self.stack.callback(postgres.stop)
        self.stack.callback(redis.kill)
        postgres.start()
        redis.start()
        self.database = postgres.url
        self.settings |= {"database__url": postgres.url, "work__redis_url": redis.url}
        self.settings["database__stall_seconds"] = 2
        gateway = self.gateway("gateway", "run", "--role", "gateway")
        scheduler = self.bot("scheduler", "run", "--role", "scheduler")
        workers = itertools.cycle([self.bot(f"worker{n}", "run", "--role", "worker") for n in (1, 2)])
        modes = itertools.cycle(["immediate", "fast"])
        self.faults = {
            "worker killed": lambda: _restart(next(workers)),
            "gateway killed": lambda: _restart(gateway),
            "Redis killed": lambda: _take_down(redis.kill, redis.start),
            "PostgreSQL restarted": lambda: _take_down(lambda: postgres.stop(next(modes)), postgres.start),
            "worker frozen": lambda: _freeze(next(workers)),
            "worker and scheduler killed": lambda: _restart(next(workers), scheduler),
        }

    @contextmanager
    def store(self) -> Iterator[Store]:
        settings = Settings.model_construct(key=SecretStr(_KEY), database=DatabaseSettings(url=self.database))
        with closing(open_store(Home.under(self.folder / "one"), settings)) as store:
            yield store

    def play(self, given_up: threading.Event) -> tuple[dict[str, int], dict[str, int]]:
        with self.store() as store, store.writing() as db:
            fault_checks.watch_dreams(db)
        for bot in self.bots:
            bot.start()
        _await_health(*self.bots)
        if self.discord and not wait_for(lambda: self.discord.connected, _START_SECONDS):
            raise RuntimeError("The gateway did not connect to Discord.")
        for platform in self.platforms:
            platform.open_places()
            if not wait_for(platform.are_places_open, _START_SECONDS):
                raise RuntimeError("The groups could not be switched on.")
        dice, size, strikes = random.Random(0), self.size, itertools.cycle(self.faults.items())
        for stretch in range(1, size.stretches + 1):
            number = size.messages * stretch // size.stretches - self._said
            talking = threading.Thread(target=self._talk, args=(number, dice), daemon=True)
            talking.start()
            for name, strike in itertools.islice(strikes, 1):
                time.sleep(number / size.rate / 3)
                dice.choice(self.platforms).await_a_send()  # the worst moment
                print(f"{self._said:5,} said: {name}", file=sys.stderr)
                self.struck[name] += 1
                strike()
            talking.join()
        began = time.monotonic()
        with self.store() as store:
            wait_for(lambda: given_up.wait(2) or self._caught_up(store), self.size.patience)
            seconds, unclean = round(time.monotonic() - began), self._stop()
            with store.reading() as db:
                faults, figures = fault_checks.judge(db, self.platforms)
        if faults["answered twice"] and self.discord:
            print(*fault_checks.replies(self.platforms), sep="\n", file=sys.stderr)
        lines = [line for bot in self.bots for line in bot.lines]
        faults["unclean stops"] = unclean
        faults["log lines with a secret or a message"] = sum(self._gives_away(line) for line in lines)
        faults["unforeseen errors"] = sum(not line.startswith("{") or '"trace"' in line for line in lines)
        for line in dict.fromkeys(line for line in lines if not line.startswith("{") or '"trace"' in line):
            print(line, file=sys.stderr)
        calls = {"model calls": self.model.calls, "of which failed": self.model.failed}
        return faults, figures | calls | {"seconds to catch up": seconds} | self.struck

    @property
    def _said(self) -> int:
        return sum(len(platform.said) for platform in self.platforms)

    def _talk(self, messages: int, dice: random.Random) -> None:
        for _ in range(messages):
            dice.choice(self.platforms).talk(dice)
            time.sleep(1 / self.size.rate)

    def _caught_up(self, store: Store) -> bool:
        if fault_checks.unanswered(self.platforms):
            return False
        with store.reading() as db:
            owed = db.scalar(
                text("SELECT (SELECT count(*) FROM unanswered) + count(*) FROM partial_messages")
            )
            return not (owed or fault_checks.judge(db, self.platforms)[0]["never dreamt"])

    def _stop(self) -> int:
        """Return how many had died, or did not stop well."""
        dead = [bot for bot in self.bots if not bot.running]
        for bot in self.bots:
            bot.signal(signal.SIGTERM)
        return sum(bool(bot.wait(60)) or bot in dead for bot in self.bots)

    def _gives_away(self, line: str) -> bool:
        urls = [
            str(value)
            for name, value in self.settings.items()
            if name in ("database__url", "work__redis_url")
        ]
        passwords = [url.rpartition("@")[0].rpartition(":")[2] for url in urls]
        return bool(MARK.search(line)) or any(
            secret in line for secret in (TOKEN, fault_discord.TOKEN, _KEY, *passwords)
        )


def _await_health(*bots: Bot) -> None:
    for bot in bots:
        wait_for(lambda: bot.get("/health") or not bot.running, _START_SECONDS)  # noqa: B023 (it runs at once)
        if not bot.get("/health"):
            raise RuntimeError("\n".join([f"{bot.command[3:]} did not start:", *bot.lines[-20:]]))


def _restart(*bots: Bot) -> None:
    for bot in bots:
        bot.kill()
        bot.start()
    _await_health(*bots)


def _take_down(stop: Callable[[], None], start: Callable[[], None], seconds: float = _DOWN_SECONDS) -> None:
    stop()
    time.sleep(seconds)
    start()


def _fill_disk(bot: Bot) -> None:
    _take_down(lambda: bot.fill_disk(full=True), lambda: bot.fill_disk(full=False))
    if not bot.said("database"):
        raise RuntimeError("The full disk went unnoticed, so it tested nothing.")


def _freeze(bot: Bot) -> None:
    """For longer than its leases last, so that it wakes to find its work taken over."""
    _take_down(lambda: bot.signal(signal.SIGSTOP), lambda: bot.signal(signal.SIGCONT), 2 * _LEASE_SECONDS)


def play(
    variant: str,
    size: Size,
    logs: Path | None,
    plant: str | None = None,
    given_up: threading.Event | None = None,
) -> tuple[dict[str, int], dict[str, int]]:
    with tempfile.TemporaryDirectory(prefix="dreamkin-faults-") as folder, ExitStack() as stack:
        run = Run(Path(folder), size, stack, planted=bool(plant))
        if plant:
            run.as_planted(plant)
        elif variant == "roles":
            run.as_roles()
        else:
            run.as_one()
        try:
            return run.play(given_up or threading.Event())
        finally:
            if logs:
                logs.write_text("\n".join(sorted(line for bot in run.bots for line in bot.lines)))


def main(arguments: argparse.Namespace) -> bool:
    if arguments.variant == "planted":
        given_up = threading.Event()
        with ThreadPoolExecutor(len(_CHECKS)) as threads:  # they mostly wait
            runs = {each: threads.submit(play, "single", PLANTED, None, each, given_up) for each in _CHECKS}
            try:
                control, _ = play("single", PLANTED, arguments.logs, "nothing")
                time.sleep(_GRACE_SECONDS)
            finally:
                given_up.set()
        found = {check: run.result()[0][check] for check, run in runs.items()}
        print(json.dumps({"found when planted": found, "found with nothing planted": control}, indent=2))
        return all(found.values()) and not any(control[check] for check in _CHECKS)
    faults, figures = play(arguments.variant, SHORT if arguments.short else FULL, arguments.logs)
    print(json.dumps({"must be 0": faults, "figures": figures}, indent=2))
    return not any(faults.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("variant", choices=["roles", "single", "planted"])
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--logs", type=Path, help="a file in which to keep the processes' logs")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what it started is stopped
    sys.exit(0 if main(parser.parse_args()) else 1)
