"""Publishes a character's facets and essence from the workshop, and keeps the diary in step with edits."""

from dreamkin_bot.web.studio.character_files import save
from dreamkin_bot.web.studio.context import ACCOUNT, Studio
from dreamkin_memory import record_audit
from dreamkin_personality.authoring.sheet_files import ImportedSheet
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.parts import Part
from dreamkin_personality.character.published import published_parts, set_published


def set_flag(studio: Studio, character: Character, part: Part, *, on: bool) -> None:
    with studio.installation.store.writing() as db:
        set_published(db, character, part, published=on)
        action = f"{'published' if on else 'unpublished'} a facet of {character.name}"
        record_audit(db, studio.now, ACCOUNT, None, action)
    studio.issue()


def save_rewording(
    studio: Studio, before: Character, after: Character, old: Part | None, new: Part | None, action: str
) -> str:
    """Save an edit that puts one part in the place of another. Say what that did to the diary."""
    with studio.installation.store.reading() as db:
        public = old in published_parts(db, before)
    save(studio, ImportedSheet(after), action)
    if old is None or old == new or not public:
        return ""
    set_flag(studio, after, old, on=False)
    if new is None:
        return " It is out of the diary too."
    set_flag(studio, after, new, on=True)
    return " The diary now shows the new words."
