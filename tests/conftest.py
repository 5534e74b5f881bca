import io
import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from dreamkin_bot.cli import main
from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.installation import Installation
from tests.support.guard import drop_proxies, keep_to_loopback
from tests.support.model_server import ModelServer
from tests.support.world import World

pytest_plugins = ["tests.support.servers", "tests.support.databases", "tests.support.speed"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, database_url):
    """Each test has an installation of its own, and nothing of the developer's."""
    for name in [name for name in os.environ if name.startswith(("DREAMKIN_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DREAMKIN_HOME", str(tmp_path / "home"))
    if database_url:
        monkeypatch.setenv("DREAMKIN_DATABASE__URL", database_url)
    monkeypatch.setenv("DREAMKIN_TIMEZONE", "UTC")
    # Notices and the rate limit have tests of their own, and would be in the way of all the others.
    monkeypatch.setenv("DREAMKIN_PRIVACY__CONSENT", "notice")
    monkeypatch.setenv("DREAMKIN_SAFETY__NOTICES", "false")
    monkeypatch.setenv("DREAMKIN_SAFETY__MESSAGES_A_MINUTE", "1000")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    return Home.find()


@pytest.fixture(autouse=True)
def _loopback_only(request, monkeypatch):
    if not request.node.get_closest_marker("real_model"):
        drop_proxies(monkeypatch)
        keep_to_loopback(monkeypatch)


@pytest.fixture
def configure(monkeypatch):
    """Set settings as environment variables: `configure(reply__window=4)`."""

    def set_all(**values):
        for key, value in values.items():
            monkeypatch.setenv(f"DREAMKIN_{key.upper()}", str(value))

    return set_all


@pytest.fixture
def model(configure):
    with ModelServer() as server:
        url = f"{server.url}/v1"
        configure(
            model__base_url=url, model__name="test-model", model__retry_seconds=0, reply__burst_seconds=0
        )
        configure(embedder__base_url=url, embedder__name="bag-of-words")
        yield server


@pytest.fixture
async def installation(model):
    opened = Installation.open()
    yield opened
    await opened.close()


@pytest.fixture
def store(model):
    opened = Installation.open().store
    yield opened
    opened.close()


@pytest.fixture
def other_store(store):
    """The same database as another process has it. Writers that share a store queue before they reach it."""
    opened = Installation.open().store
    yield opened
    opened.close()


@pytest.fixture
def world(store):
    with store.writing() as db:
        yield World(db)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def error(self):
        """The one line of a failure."""
        assert self.status != 0
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def dreamkin(model, capsys, monkeypatch):
    """Run the command line, as a new process would: `dreamkin("chat --user Sam", "a line", "another")`."""

    def run(command, *lines, fails=False):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        capsys.readouterr()
        status = main(command.split() if isinstance(command, str) else command)
        outcome = Outcome(status, *capsys.readouterr())
        assert bool(status) == fails, outcome
        return outcome

    return run
