"""The first page: the characters. It shows names and counts, and nobody's words."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from dreamkin_bot.chat.story_parts import NARRATOR
from dreamkin_bot.web.rendering import introduced
from dreamkin_bot.web.studio.character_files import reread
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_bot.web.studio.setup_pages import is_new
from dreamkin_memory import (
    character_names,
    dm_circles,
    inner_gate,
    latest_messages,
    name_key,
    summarise_minds,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.macros import expand

router = APIRouter()


@dataclass(frozen=True)
class Acquaintance:
    """A character, and how the author stands with it."""

    name: str
    about: str
    memories: int
    talked_at: datetime | None


def acquaintances(studio: Studio) -> list[Acquaintance]:
    """List the characters, those last talked with first."""
    roster, memories, talked = studio.installation.roster, Counter[str](), dict[str, datetime]()
    with studio.installation.store.reading() as db:
        author = studio.find_author(db)
        own = dm_circles(db, author) if author else []
        names = [name for name in roster.names_with(character_names(db)) if not roster.is_faulty(name)]
        names = [name for name in names if name != NARRATOR or roster.find(name)]
        for each in (each for each in summarise_minds(db) if each.mind.circle in own):
            key = name_key(each.mind.name)
            memories[key] += each.memories
            for line in latest_messages(db, inner_gate(each.mind), 1, person=author):
                talked[key] = max(line.said_at, talked.get(key, line.said_at))
    listed = [
        Acquaintance(
            name, about(roster.get(name)), memories.get(name_key(name), 0), talked.get(name_key(name))
        )
        for name in names
    ]
    default = name_key(studio.installation.settings.character)
    return sorted(
        listed,
        key=lambda each: (
            -each.talked_at.timestamp() if each.talked_at else 0,
            name_key(each.name) != default,
        ),
    )


def about(character: Character) -> str:
    """Say who a character is, to a person and not to a model."""
    texts = (introduced(character.essence), character.temperament, character.credits.notes)
    text = next(filter(None, (*texts, character.description, character.essence)), "")
    return expand(text[:1000], character.name, "you").replace("*", "")


@router.get("/")
def home(studio: Here) -> HTMLResponse:
    roster = reread(studio)
    return studio.show("home", listed=acquaintances(studio), faults=roster.faults, new=is_new(studio))
