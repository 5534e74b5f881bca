"""Judges a draft before anyone sees it: free checks in code, and a critic that is a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str  # for `/why`, so it quotes nobody
    reason: str  # for the character, to revise by
    invention: bool = False
