"""The parts that a running process can play."""

from enum import StrEnum


class Role(StrEnum):
    GATEWAY = "gateway"  # hears, obeys commands and sends; it alone touches a platform
    WORKER = "worker"  # writes replies and dreams
    SCHEDULER = "scheduler"  # finds what has come due
