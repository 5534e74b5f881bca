"""Which worker answers in which circle, so that its minds are loaded in one worker and not in all.

Each worker leases the lowest number that is free, and a circle goes to the number that it hashes best with.
So a worker that ends moves only its own circles, and one that joins takes an even share from the others.
This is only a preference: a place's lease decides who answers.
"""

from collections.abc import Collection
from hashlib import blake2b
from itertools import count

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.tables.operations import leases

WORKER_LEASE = "worker"
_NUMBERS = select(leases.c.subject).filter_by(kind=WORKER_LEASE)


def live_workers(db: Connection) -> set[int]:
    return set(db.scalars(_NUMBERS))


def free_worker_number(db: Connection) -> int:
    taken = live_workers(db)
    return next(number for number in count(1) if number not in taken)


def worker_for(circle: CircleId, workers: Collection[int]) -> int | None:
    """Choose the worker for a circle. None if there is no choice to make."""
    if len(workers) < 2:
        return None
    return max(workers, key=lambda worker: blake2b(b"%d:%d" % (circle, worker), digest_size=8).digest())
