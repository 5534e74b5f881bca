"""Real servers and real `dreamkin` processes on loopback, each of which can be killed and started again."""

import os
import resource
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def postgres_program(name: str) -> str | None:
    """Debian keeps these off the path."""
    return shutil.which(name) or max(
        map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None
    )


class Process:
    """Signals go only to the child that this started. Its output comes through a pipe, and needs no disk."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self.command, self.env = command, env
        self.lines: list[str] = []
        self.child: subprocess.Popen[str] | None = None

    def start(self) -> None:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.child = child = subprocess.Popen(
            self.command, env=self.env, cwd=self.folder(), text=True, start_new_session=True, **pipes
        )

        def read() -> None:
            with child.stdout:
                for line in child.stdout:
                    self.lines.append(line.rstrip())

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()

    def folder(self) -> str | None:
        """Not the developer's, where a `.env` may hold real tokens."""
        return self.env and self.env.get("DREAMKIN_HOME")

    @property
    def running(self) -> bool:
        return self.child is not None and self.child.poll() is None

    def signal(self, number: int) -> None:
        if self.running:
            self.child.send_signal(number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        if self.child:
            self.wait(30)

    def wait(self, seconds: float) -> int:
        status = self.child.wait(seconds)
        self._reader.join(5)
        return status

    def said(self, words: str) -> bool:
        return any(words in line for line in self.lines)


class Bot(Process):
    def __init__(self, home: Path, settings: Mapping[str, object], *arguments: str, module: str = "") -> None:
        home.mkdir(exist_ok=True)
        self.port = free_port()
        env = {name: value for name, value in os.environ.items() if not name.startswith("DREAMKIN_")}
        settings = {**settings, "home": home, "monitoring__port": self.port}
        env |= {f"DREAMKIN_{name.upper()}": str(value) for name, value in settings.items()}
        env |= {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(ROOT), env.get("PYTHONPATH")))),
            "NO_PROXY": "127.0.0.1",
        }
        super().__init__([sys.executable, "-m", module or "dreamkin_bot", *arguments], env)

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


class Redis(Process):
    """It keeps nothing on disk, so a kill loses all that it held."""

    def __init__(self, folder: Path) -> None:
        port, password = free_port(), secrets.token_hex(12)
        self.url = f"redis://:{password}@127.0.0.1:{port}/0"
        options = {"bind": "127.0.0.1", "port": port, "requirepass": password, "dir": folder, "save": ""}
        super().__init__(
            ["redis-server", *(w for key, value in options.items() for w in (f"--{key}", str(value)))]
        )

    def start(self) -> None:
        self.lines.clear()
        super().start()
        if not wait_for(lambda: self.said("Ready to accept"), 30):
            raise RuntimeError(f"Redis did not start: {self.lines[-3:]}")


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._folder, self._port, password = folder / "postgres", free_port(), secrets.token_hex(12)
        self.url = f"postgresql://dreamkin:{password}@127.0.0.1:{self._port}/postgres"
        self._folder.mkdir()
        (self._folder / "password").write_text(password)
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            folder.chmod(0o711)
            shutil.chown(self._folder, self._user)
        login = ("--username", "dreamkin", "--pwfile", "password", "--auth", "scram-sha-256")
        self._run("initdb", *login, "--encoding", "UTF8", "--no-locale", "--no-sync")

    def start(self) -> None:
        options = (
            f"-c port={self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories={self._folder}"
        )
        self._run("pg_ctl", "--log", "log", "--wait", "--options", options, "start")

    def stop(self, mode: str = "immediate") -> None:
        """An immediate stop is a crash: the next start recovers from the write-ahead log."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "--mode", mode, "--wait", "stop")

    def _run(self, program: str, *arguments: str) -> None:
        command = [postgres_program(program) or program, "--pgdata", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
