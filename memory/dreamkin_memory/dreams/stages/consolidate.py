"""Stage 1. Asks the model what some scenes leave behind: the question, and the type of its answer."""

from typing import Literal

from pydantic import BaseModel, Field

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.dreams.batching import LINE_TOKENS, SceneBatch, Zones
from dreamkin_memory.log.records import Outcome
from dreamkin_memory.memories.entities import ThingKind
from dreamkin_memory.prompts import prompt


class Dated(BaseModel):
    said: str
    english: str


class Tie(BaseModel):
    subject: str
    relation: str
    object: str


class ProposedClaim(BaseModel):
    line: int
    quote: str
    about: str = ""
    when: Dated | None = None
    significance: int = Field(ge=1, le=5)


class ProposedFact(ProposedClaim):
    fact: str
    stance: Literal["stated", "unsure", "read", "pretend"] = "stated"
    vital: bool = False
    ties: list[Tie] = []


class ProposedGoal(ProposedClaim):
    goal: str
    promise: bool = False
    outcome: Outcome = Outcome.OPEN


class ProposedEpisode(BaseModel):
    scene: int
    witness: str
    episode: str
    gist: str
    significance: int = Field(ge=1, le=5)


class ProposedThing(BaseModel):
    name: str
    kind: ThingKind
    aliases: list[str] = []


class Proposal(BaseModel):
    episodes: list[ProposedEpisode] = []
    facts: list[ProposedFact]
    goals: list[ProposedGoal] = []
    things: list[ProposedThing] = []


def consolidation(batch: SceneBatch, zones: Zones) -> Request:
    """Build the request for a batch of scenes.

    It holds the lines and nothing of any mind, which is why one call can serve all who saw them.
    """
    shown: list[str] = []
    number = 0
    for scene, passage in enumerate(batch.passages, start=1):
        began = zones.time_of(passage.lines[0])
        shown += ["", prompt("consolidate.scene", number=scene, began=began)]
        for line in passage.lines:
            number += 1
            shown.append(
                prompt(
                    "consolidate.line",
                    number=number,
                    speaker=line.speaker.name,
                    text=clip(line.text, LINE_TOKENS),
                )
            )
    names = [mind.name for mind in batch.minds]
    system = prompt("consolidate.system", names=" and ".join(names), first=names[0])
    room = 600 + 60 * number + 100 * len(names) * len(batch.passages)
    turns = (Turn("system", system), Turn("user", "\n".join(shown).strip()))
    return Request("dream", turns, max_tokens=min(room, 6000), temperature=0.2, circle=batch.minds[0].circle)
