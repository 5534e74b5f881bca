"""The schema. What people and models wrote is read only through `gate`, and removed only by `erasure`."""

# Erasure walks every table, so all must be declared before any is used.
from dreamkin_memory.store.columns import metadata
from dreamkin_memory.store.tables import audience, conversations, knowledge, model_refusals, operations

__all__ = ["audience", "conversations", "knowledge", "metadata", "model_refusals", "operations"]
