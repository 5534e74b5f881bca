"""The schema. What people and models wrote is read only through `access`, and removed only by `erasure`."""

from dreamkin_memory.store.columns import metadata
from dreamkin_memory.store.tables import (
    audience,
    growth,
    items,
    log,
    memories,
    publishing,
    safeguards,
    search,
    spending,
    work,
)

__all__ = [
    "audience",
    "growth",
    "items",
    "log",
    "memories",
    "metadata",
    "publishing",
    "safeguards",
    "search",
    "spending",
    "work",
]
