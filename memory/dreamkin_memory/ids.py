"""The types of internal ids. An id is never reused, and names never stand in for one."""

from typing import NewType

PersonId = NewType("PersonId", int)
CharacterId = NewType("CharacterId", int)
CircleId = NewType("CircleId", int)
PlaceId = NewType("PlaceId", int)
MindId = NewType("MindId", int)
SceneId = NewType("SceneId", int)

# Messages, memories and summaries share one series, so that any of them can be the source of another.
ItemId = NewType("ItemId", int)
