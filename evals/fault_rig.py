"""A real `dreamkin` process on loopback, which can be killed and started again."""

import resource
import sys
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from evals.scratch import environment
from evals.servers import Process, free_port


class Bot(Process):
    def __init__(self, home: Path, settings: Mapping[str, object], *arguments: str, module: str = "") -> None:
        home.mkdir(exist_ok=True)
        self.port = free_port()
        env = environment({**settings, "home": home, "monitoring__port": self.port})
        super().__init__(
            [sys.executable, "-m", module or "dreamkin_bot", *arguments], env, home
        )  # no `.env` is there

    def get(self, path: str) -> str | None:
        """None unless it answers 200."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=5) as answer:
            return answer.read().decode()
        return None

    def fill_disk(self, *, full: bool) -> None:
        """With a limit of nothing on the size of its files, its every write to one fails. Linux only."""
        _, most = resource.prlimit(self.child.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.child.pid, resource.RLIMIT_FSIZE, (0 if full else most, most))
