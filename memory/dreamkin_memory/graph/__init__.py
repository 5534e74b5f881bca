"""The graph: entities with their aliases, typed relations, and episodes in order, all read through the gate.

Every edge belongs to a memory, so it has that memory's sources, and is hidden or erased with it.
"""
