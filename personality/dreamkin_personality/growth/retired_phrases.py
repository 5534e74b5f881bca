"""Keeps track of the phrases that each mind has been written out of, or has grown out of."""

from sqlalchemy import Connection

from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import sheets
from dreamkin_memory.store.transactions import Store
from dreamkin_personality.character import tics
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.portrayal import sections
from dreamkin_personality.growth.persona import Persona

_LOOKED_BACK = 200  # messages
_SHEET_LIMIT = 30_000  # characters


def retired_phrases(db: Connection, store: Store, mind: Mind, persona: Persona) -> tuple[str, ...]:
    """An edit of the character is noted by a write that is not awaited. If that fails, it is found again."""
    text = _as_text(persona.authored)
    known = find_row(db, sheets, mind_id=mind.id)
    phrases = list(known.retired) if known else []
    if known is None or known.text != text:
        if known:
            phrases = tics.still_retired([*phrases, *_written_out(db, mind, known.text, text)], text)
        store.queue(lambda writing: _note_sheet(writing, mind, text, phrases))
    outgrown = [each for change in persona.changes for each in tics.quoted_in(change.body.edit.before)]
    return (*phrases, *tics.still_retired(outgrown, " ".join(sections(persona.character))))


def _note_sheet(db: Connection, mind: Mind, text: str, retired: list[str]) -> None:
    drop_rows(db, sheets, mind_id=mind.id)
    add_rows(db, sheets, {"mind_id": mind.id, "text": text, "retired": retired})


def _written_out(db: Connection, mind: Mind, was: str, now: str) -> list[str]:
    here, latest = messages.c.circle_id == mind.circle, [messages.c.said_at.desc(), messages.c.id.desc()]
    lines = inner_gate(mind).messages(db, here, order=latest, limit=_LOOKED_BACK)
    own = [line.text for line in lines if line.speaker.character == mind.character]
    others = [f"{line.speaker.name} {line.text}" for line in lines if line.speaker.person]
    return tics.retired(was, now, own, others)


def _as_text(character: Character) -> str:
    return "\n".join([*sections(character), *character.habits, *character.examples])[:_SHEET_LIMIT]
