"""The schema. What people and models wrote is read only through `access`, and removed only by `erasure`."""

from dreamkin_memory.store.columns import metadata as metadata
from dreamkin_memory.store.tables import (  # noqa: F401 (each adds its tables to the metadata)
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
