"""Keeps track of the phrases that each mind has been written out of, or has grown out of."""

from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.access import inner_gate
from dreamkin_memory.minds import Mind
from dreamkin_memory.store import Store
from dreamkin_memory.store.tables.growth import sheets
from dreamkin_memory.store.tables.log import messages
from dreamkin_personality import tics
from dreamkin_personality.character import Character
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.portrayal import sections

_LOOKED_BACK = 200  # messages
_SHEET_LIMIT = 30_000  # characters


def retired_phrases(store: Store, mind: Mind, persona: Persona) -> tuple[str, ...]:
    """This blocks, and writes when it finds that the author has edited the character."""
    text = _as_text(persona.authored)
    with store.reading() as db:
        known = db.execute(select(sheets).filter_by(mind_id=mind.id)).first()
        phrases = list(known.retired) if known else []
        if known and known.text != text:
            phrases = tics.still_retired([*phrases, *_written_out(db, mind, known.text, text)], text)
    if known is None or known.text != text:
        with store.writing() as db:
            db.execute(delete(sheets).filter_by(mind_id=mind.id))
            db.execute(insert(sheets).values(mind_id=mind.id, text=text, retired=phrases))
    outgrown = [each for change in persona.changes for each in tics.quoted_in(change.body.edit.before)]
    return (*phrases, *tics.still_retired(outgrown, " ".join(sections(persona.character))))


def _written_out(db: Connection, mind: Mind, was: str, now: str) -> list[str]:
    lines = inner_gate(mind).messages(db, order=[messages.c.id.desc()], limit=_LOOKED_BACK)
    own = [line.text for line in lines if line.speaker.character == mind.character]
    others = [f"{line.speaker.name} {line.text}" for line in lines if line.speaker.person]
    return tics.retired(was, now, own, others)


def _as_text(character: Character) -> str:
    return "\n".join([*sections(character), *character.habits, *character.examples])[:_SHEET_LIMIT]
