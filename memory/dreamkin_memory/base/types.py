"""The ids, and what the lower layers need from outside: a chat model, an embedder and a clock."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NewType, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from dreamkin_memory.base.text import tokens

Clock = Callable[[], datetime]
Vectors = NDArray[np.float32]
Progress = Callable[[int, int], None]  # called with how many are done, and how many there are

PersonId = NewType("PersonId", int)
CharacterId = NewType("CharacterId", int)
CircleId = NewType("CircleId", int)
PlaceId = NewType("PlaceId", int)
MindId = NewType("MindId", int)
SceneId = NewType("SceneId", int)
StoryId = NewType("StoryId", int)

REAL_LIFE = StoryId(0)  # the absence of a story

# Messages, memories and summaries share one series, so that any of them can be the source of another.
ItemId = NewType("ItemId", int)


@dataclass(frozen=True)
class ToolOffer:
    name: str
    description: str
    parameters: Mapping[str, object]  # as a JSON schema

    @cached_property
    def size(self) -> int:
        return tokens(str(self))


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # meant to be JSON


@dataclass(frozen=True)
class Verbatim:
    """What came with an answer and must go back unchanged with its calls, such as a signature.

    It is never shown or stored.
    """

    model: str
    message: Mapping[str, object]
    calls: Mapping[str, Mapping[str, object]]  # by each call's id


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    image: str | None = None  # as a data URL
    calls: tuple[ToolCall, ...] = ()
    verbatim: Verbatim | None = None
    answers: str | None = None  # the id of the call whose result this is


@dataclass(frozen=True)
class Request:
    purpose: Literal["reply", "summary", "dream", "review", "describe", "transcribe", "speak", "check"]
    turns: tuple[Turn, ...]
    max_tokens: int
    temperature: float
    answer_type: type[BaseModel] | None = None
    tools: tuple[ToolOffer, ...] = ()
    must_call: bool = False
    # Whose spending caps the call counts against. In a DM, the circle implies the person.
    circle: CircleId | None = None
    person: PersonId | None = None

    @cached_property
    def size(self) -> int:
        """An estimate of the prompt's tokens."""
        return sum(tokens(turn.text) for turn in self.turns) + sum(tool.size for tool in self.tools)


@dataclass(frozen=True)
class Completion:
    text: str
    model: str
    cut_off: bool = False
    calls: tuple[ToolCall, ...] = ()
    verbatim: Verbatim | None = None
    tokens_read: int | None = None
    tokens_written: int | None = None
    tokens_from_cache: int = 0  # these two are among those read
    tokens_into_cache: int = 0


@dataclass(frozen=True)
class Profile:
    """What a model can take. It is declared, and then corrected by what its endpoint says."""

    context: int = 16_384  # tokens, for the prompt and the answer together
    max_output: int = 8192  # the most tokens that one answer may have
    tiny: bool = False  # easily confused, so that it needs short and plain prompts
    in_process: bool = False  # and so slow to read a prompt

    @property
    def can_judge(self) -> bool:
        """Whether it is asked what a text means. If not, each caller has a rule to fall back on."""
        return not self.tiny


class ChatModel(Protocol):
    @property
    def profile(self) -> Profile:
        """What is known of the model now. Read it afresh for each prompt."""

    def stream(self, request: Request) -> AsyncGenerator[str | Completion, None]:
        """Yield the visible text piece by piece, and then one `Completion`, or raise `ModelError`.

        The completion's text is the one to keep: it differs from the pieces if they turn out to have been
        reasoning. Use `contextlib.aclosing` to stop early.
        """

    async def complete(self, request: Request) -> Completion:
        """Answer with some text, or raise `ModelError`."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The model's name. Stored beside each vector, so that those of two models are never compared."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one row of unit length per text, or raise `ModelError`. This blocks."""
