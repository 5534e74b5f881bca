import asyncio
import os
import socket

import pytest

from tests.support import guard


@pytest.mark.parametrize(
    "host", [None, "localhost", b"localhost", "127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"]
)
def test_loopback_is_known_in_each_spelling(host):
    assert guard.is_loopback(host)


@pytest.mark.parametrize(
    "host", ["", "example.invalid", b"four", "127.0.0.1.invalid", "192.0.2.1", "2001:db8::1"]
)
def test_nothing_else_passes_for_loopback(host):
    assert not guard.is_loopback(host)


async def test_every_way_to_connect_asks_the_guard(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
        address = server.getsockname()
        socket.create_connection(address).close()
        monkeypatch.setattr(guard, "is_loopback", lambda host: False)

        for reach in (client.connect, client.connect_ex, lambda address: socket.getaddrinfo(*address)):
            with pytest.raises(pytest.fail.Exception, match="tried to reach"):
                reach(address)
        with pytest.raises(pytest.fail.Exception, match="tried to reach"):
            await asyncio.open_connection(*address)


def test_proxies_are_dropped_in_either_case(monkeypatch):
    for name in ("HTTPS_PROXY", "all_proxy"):
        monkeypatch.setenv(name, "unused")

    guard.drop_proxies(monkeypatch)

    assert [name for name in os.environ if name.upper().endswith("_PROXY")] == ["NO_PROXY"]
