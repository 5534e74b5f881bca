import shutil
import threading

import pytest

from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.runtime.installation import Installation
from evals.servers import Redis
from tests.support.servers import missing
from tests.support.wire import Wire


@pytest.fixture
async def process(model, configure):
    """Each call stands for another process on the same database: `process("worker")`."""
    configure(access__everyone=True, work__sweep_seconds=0.05, reply__care="quick")
    started = []

    def start(*roles):
        started.append(Wire(Installation.open(), [ProcessRole(each) for each in roles] or list(ProcessRole)))
        return started[-1]

    yield start
    for each in started:
        await each.dispatcher.stop()
        await each.installation.close()


@pytest.fixture
def held():
    """What a slow model waits for."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def redis(tmp_path, configure):
    """A server of the test's own, since it may kill it."""
    if not shutil.which("redis-server"):
        missing("redis-server is not installed")
    server = Redis(tmp_path)
    server.start()
    configure(work__redis_url=server.url)
    yield server
    server.kill()
