"""Real servers on loopback, each of which can be killed and started again.

`.ci/with-servers` runs this file before anything is installed, so it imports only the standard library.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path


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


def find_program(name: str) -> str | None:
    """Debian keeps PostgreSQL's off the path, in a folder for each version. The newest is taken."""
    installed = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(installed, key=lambda program: float(program.parts[-3]), default=None)
    return shutil.which(name) or (newest and str(newest))


class Process:
    """Signals go only to the child that this started. Its output comes through a pipe, and needs no disk."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str] | None = None, folder: Path | None = None
    ) -> None:
        self.command, self.env, self.folder = command, env, folder
        self.lines: list[str] = []
        self.child: subprocess.Popen[str] | None = None

    def start(self) -> None:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.child = child = subprocess.Popen(
            self.command, env=self.env, cwd=self.folder, text=True, start_new_session=True, **pipes
        )

        def read() -> None:
            with child.stdout:
                for line in child.stdout:
                    self.lines.append(line.rstrip())

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()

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
    def __init__(self, folder: Path, fsync: str = "on") -> None:
        self._fsync = fsync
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
            f" -c max_connections=200 -c fsync={self._fsync}"
        )
        try:
            self._run("pg_ctl", "--log", "log", "--wait", "--options", options, "start")
        except subprocess.CalledProcessError as error:
            raise RuntimeError(f"PostgreSQL did not start: {(self._folder / 'log').read_text()}") from error

    def stop(self, mode: str = "immediate") -> None:
        """An immediate stop is a crash: the next start recovers from the write-ahead log."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "--mode", mode, "--wait", "stop")

    def _run(self, program: str, *arguments: str) -> None:
        command = [find_program(program) or program, "--pgdata", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


def run_beside_servers(command: Sequence[str]) -> int:
    for program in ("initdb", "redis-server"):
        if not find_program(program):
            sys.exit(f"{program} is not installed. Run .ci/install.")
    endings = (signal.SIGTERM, signal.SIGHUP)
    for number in endings:
        signal.signal(number, signal.default_int_handler)  # so that what has started is stopped
    # Not in TMPDIR, which may be closed to the server's user, or too long a path for its socket.
    with tempfile.TemporaryDirectory(prefix="dreamkin-servers.", dir="/tmp") as folder, ExitStack() as stack:
        postgres = Postgres(Path(folder), fsync=os.environ.get("POSTGRES_FSYNC") or "off")
        redis = Redis(Path(folder))
        for server, stop in ((postgres, postgres.stop), (redis, redis.kill)):
            stack.callback(stop)
            server.start()
        urls = {"TEST_POSTGRES_URL": postgres.url, "TEST_REDIS_URL": redis.url}
        child = subprocess.Popen(["env", *command], env=os.environ | urls, close_fds=False)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal tells the command itself
        for number in endings:
            signal.signal(number, lambda number, _: child.send_signal(number))
        status = child.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(run_beside_servers(sys.argv[1:]) if sys.argv[1:] else "Usage: .ci/with-servers COMMAND")
