"""Stage 1. Asks the model what some scenes leave behind: the question, and the type of its answer."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from pydantic import Field, create_model, model_validator

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import Request, StoryId, Turn
from dreamkin_memory.dreams.batching import SceneBatch, Zones, most_read
from dreamkin_memory.language.structured_output import Lenient
from dreamkin_memory.log.records import Form, Memory, Message, Outcome
from dreamkin_memory.memories.entities import ThingKind
from dreamkin_memory.prompts import prompt


class Dated(Lenient):
    said: str
    english: str
    ahead: bool | None = None  # whether it was still to come, which settles which Friday or May is meant


class Tie(Lenient):
    subject: str
    relation: str
    object: str


class ProposedClaim(Lenient):
    line: int
    quote: str
    also: list[int] = Field(default_factory=list)  # other lines
    known: list[int] = Field(default_factory=list)
    about: str = ""
    when: Dated | None = None
    significance: int = Field(3, ge=1, le=5)


class ProposedFact(ProposedClaim):
    fact: str
    stance: Literal["stated", "unsure", "read", "pretend"] = "stated"
    vital: bool = False
    core: bool = False
    shared: bool = False
    yearly: bool = False
    ties: list[Tie] = Field(default_factory=list)

    @property
    def form(self) -> Form:
        return Form.SHARED if self.shared else Form.CORE if self.core or self.yearly else Form.PLAIN


class ProposedGoal(ProposedClaim):
    goal: str
    promise: bool = False
    outcome: Outcome = Outcome.OPEN


class ProposedEpisode(Lenient):
    scene: int
    witness: str
    episode: str
    gist: str = ""
    significance: int = Field(3, ge=1, le=5)


class ProposedThing(Lenient):
    name: str
    kind: ThingKind = ThingKind.THING
    aliases: list[str] = Field(default_factory=list)


class Proposal(Lenient):
    episodes: list[ProposedEpisode] = Field(default_factory=list)
    facts: list[ProposedFact]
    goals: list[ProposedGoal] = Field(default_factory=list)
    things: list[ProposedThing] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _no_facts_may_go_unsaid(cls, answer: object) -> object:
        """An answer with keys of its own and no facts is in another form, and is still sent back."""
        if isinstance(answer, dict) and answer.keys() <= cls.model_fields.keys():
            return {"facts": []} | answer
        return answer


def consolidation(batch: SceneBatch, zones: Zones) -> Request:
    """Build the request for a batch of scenes."""
    scenes, number = [], 1
    for passage in batch.passages:
        lines = [(line.speaker.name, clip(line.text, most_read(line))) for line in passage.lines]
        scenes.append((zones.time_of(passage.lines[0]), list(enumerate(lines, start=number))))
        number += len(lines)
    names, story = [mind.name for mind in batch.minds], batch.minds[0].story
    word = prompt.within(story)
    turns = (
        Turn("system", word("consolidate.system", names=" and ".join(names), first=names[0])),
        Turn(
            "user", word("consolidate.user", known=show_all(batch.known, zones, story), scenes=scenes).strip()
        ),
    )
    room = 800 + 110 * number + 100 * len(names) * len(batch.passages)
    room += sum(passage.tokens for passage in batch.passages) // 3 if story else 0
    shape = _with_episodes(len(names) * len(batch.passages))
    return Request("dream", turns, min(room, 8000), 0.2, answer_type=shape, circle=batch.minds[0].circle)


@cache
def _with_episodes(most: int) -> type[Proposal]:
    """Bound the episodes in the schema, or a small model may write one for each line until cut off."""
    bounded: list[ProposedEpisode] = Field(default_factory=list, json_schema_extra={"maxItems": most})
    return create_model("Proposal", __base__=Proposal, episodes=(list[ProposedEpisode], bounded))


def show_all(items: Sequence[Message | Memory], zones: Zones, story: StoryId) -> list[str]:
    """Word each line or memory with its date, for a model to cite."""
    word = prompt.within(story)
    return [
        word(
            "consolidate.earlier_line",
            day=zones.time_of(item),
            speaker=item.speaker.name,
            text=clip(item.text, most_read(item)),
        )
        if isinstance(item, Message)
        else word(
            "consolidate.belief",
            day=item.said_at.astimezone(zones.default),
            open=item.outcome is Outcome.OPEN,
            due=item.when,
            text=item.text,
        )
        for item in items
    ]
