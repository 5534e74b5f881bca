"""Dreams a made-up scene, and keeps nothing, to show whether a model can dream."""

from datetime import UTC, datetime

from dreamkin_memory.base.types import (
    CharacterId,
    ChatModel,
    CircleId,
    ItemId,
    MindId,
    PersonId,
    PlaceId,
    SceneId,
)
from dreamkin_memory.dreams.batching import Passage, SceneBatch, Zones
from dreamkin_memory.dreams.proposing import proposer_for
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Consent, Message, Speaker

_TOKENS = 200
_MIND = Mind(MindId(0), CharacterId(0), CircleId(0), "Wren")
_LINE = Message(
    ItemId(1),
    0,
    PlaceId(0),
    _MIND.circle,
    SceneId(0),
    Speaker("Sam", PersonId(0)),
    "My dog is called Biscuit, and I have had him for six years.",
    datetime(2025, 3, 1, 12, tzinfo=UTC),
    None,
    None,
    Consent.GIVEN,
)


async def rehearse_dream(model: ChatModel) -> bool:
    """Return whether the model found the scene's one fact, or raise `ModelError`."""
    batch = SceneBatch((_MIND,), (Passage(_LINE.scene, 0, (_LINE,)),))
    proposal, _ = await proposer_for(model, _TOKENS).propose(batch, Zones(UTC, {}), _nothing_to_check)
    return bool(proposal.facts)


async def _nothing_to_check() -> None:
    """The scene is in no store."""
