import socket
from urllib.parse import urlsplit

import pytest

from tests.support.qdrant_server import QdrantStandIn


@pytest.mark.postgres
def test_doctor_says_that_each_server_that_stores_talk_needs_an_encrypted_volume(
    dreamkin, configure, redis_url
):
    with QdrantStandIn() as qdrant:
        configure(work__redis_url=redis_url, qdrant__url=qdrant.url)

        lines = dreamkin("doctor").out.splitlines()

    assert [line.split()[:2] for line in lines if "encrypted volume" in line] == [
        ["ok", name] for name in ("PostgreSQL", "Qdrant")
    ]
    assert any(line.split()[:2] == ["ok", "Redis"] for line in lines)


def test_doctor_names_each_server_that_is_down_and_no_password(dreamkin, configure):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        configure(database__url=f"postgresql://sam:hunter2@{nowhere}/dreamkin")
        configure(work__redis_url=f"redis://:hunter2@{nowhere}/0")
        configure(qdrant__url=f"http://{nowhere}", qdrant__api_key="hunter2")

        checked = dreamkin("doctor", fails=True)

    assert "Found 3 faults" in checked.error
    assert all(setting in checked.out for setting in ("database.url", "work.redis_url", "qdrant.url"))
    assert "hunter2" not in checked.out + checked.err


def test_doctor_says_when_redis_refuses_the_password(dreamkin, configure, redis_url):
    configure(work__redis_url=f"redis://nobody:hunter2@{urlsplit(redis_url).netloc.rpartition('@')[2]}/0")

    error = dreamkin("doctor", fails=True).error

    assert "password" in error
    assert "hunter2" not in error
