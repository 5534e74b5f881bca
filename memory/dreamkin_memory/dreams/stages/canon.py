"""Stage 2 in a story, where fiction is canon: make-believe counts, whoever wrote it, and has no real date."""

from collections.abc import Sequence
from dataclasses import replace

from dreamkin_memory.base.text import clip
from dreamkin_memory.dreams.batching import SceneBatch, Zones
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedEpisode
from dreamkin_memory.dreams.stages.validate import LONGEST, Claim, Sources, Validator
from dreamkin_memory.language.dates import When
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Message, Provenance
from dreamkin_memory.memories.doubts import DoubtReason
from dreamkin_memory.memories.storing import NewMemory


class CanonValidator(Validator):
    """Validates a story's dream. Make-believe counts, but each claim is held to the lines that it cites."""

    def __init__(self, proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones) -> None:
        facts = [fact.model_copy(update={"stance": "stated"}) for fact in proposal.facts]
        super().__init__(proposal.model_copy(update={"facts": facts}), mind, batch, zones)

    def _own(self, line: Message) -> bool:
        """No line counts for less because the witness wrote it."""
        return False

    def _memory(self, claim: Claim, sources: Sources) -> NewMemory:
        return replace(
            super()._memory(claim, sources), provenance=Provenance.WITNESSED, told_by=None, confidence=0.9
        )

    def _unconfirmed(self, claim: Claim, memory: NewMemory) -> DoubtReason | None:
        doubt = super()._unconfirmed(claim, memory)
        return None if doubt is DoubtReason.JOKE else doubt

    def _episode(
        self, episode: ProposedEpisode, scene: Sequence[Message], claims: Sequence[NewMemory]
    ) -> tuple[NewMemory, DoubtReason | None]:
        memory, doubt = super()._episode(episode, scene, claims)
        return replace(memory, text=clip(" ".join(episode.episode.split()), LONGEST), when=None), doubt

    def _dated(self, text: str, claim: Claim, sources: Sources) -> tuple[str, When | None]:
        return text, None


def validator_for(proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones) -> Validator:
    return (CanonValidator if mind.story else Validator)(proposal, mind, batch, zones)
