"""What a review is given, and what it finds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str  # for `/why`, so it quotes nobody
    reason: str  # for the character, to revise by
    invention: bool = False
    dimensions: tuple[str, ...] = ()  # on which the critic decides it; none if code knows it exactly
    sure: bool = False  # enough to stand when the critic is down
    routine: bool = False  # nothing points to it, but the matter is worth the critic's look
    claims_to_be_human: bool = False


@dataclass(frozen=True)
class DraftContext:
    """What a draft is checked against."""

    asked: str
    known: str  # what the character was given about the people and their past
    names: Collection[str]  # of everyone in view
    others: Collection[str]  # those that are not its own
    own_lines: Sequence[str]  # its latest replies
    besides: str = ""  # the rest of its prompt: persona, lore and books
    asked_if_human: bool = False
    unprompted: bool = False  # the character is writing first
