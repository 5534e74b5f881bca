"""The parts of a character that can be published: its facets, and its essence as an introduction.

The public diary uses this, so it must load nothing that reads the private database.
"""

import hashlib
from dataclasses import dataclass

from dreamkin_memory import DIARY_INTRODUCTION
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.macros import expand


@dataclass(frozen=True)
class Part:
    kind: str
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.kind} {self.text}".encode()).hexdigest()

    def public_text(self, character: Character) -> str:
        return expand(self.text, character.name, "the visitor")


def essence_of(character: Character) -> Part | None:
    return Part(DIARY_INTRODUCTION, character.essence) if character.essence else None


def parts_of(character: Character) -> list[Part]:
    introduction = [essence] if (essence := essence_of(character)) else []
    return [*introduction, *(Part(facet.kind, facet.text) for facet in character.facets)]
