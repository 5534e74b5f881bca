"""Fails any test that looks up, or connects to, something other than this machine's loopback."""

import ipaddress
import os
import socket

import pytest


def is_loopback(host):
    name = host.decode() if isinstance(host, bytes) else host
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name in (None, "localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def drop_proxies(monkeypatch):
    """A proxy on loopback would carry a request past the guard."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") and name != "NO_PROXY":
            monkeypatch.delenv(name)


def _check(host):
    if not is_loopback(host):
        pytest.fail(f"a test tried to reach {host}")


def _guarded(connect):
    def connect_to_loopback(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            _check(address[0])
        return connect(self, address)

    return connect_to_loopback


def keep_to_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        _check(host)
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    for name in ("connect", "connect_ex"):  # asyncio looks up no literal address
        monkeypatch.setattr(socket.socket, name, _guarded(getattr(socket.socket, name)))
