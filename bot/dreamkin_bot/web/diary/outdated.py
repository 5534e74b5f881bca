"""Finds the published facets that their files no longer have.

Only a process that opens the private database can unpublish them. Until one does, the diary hides them.
"""

import logging
from pathlib import Path

from dreamkin_memory import DIARY_LINE, DIARY_MEMORY, DIARY_PORTRAIT, DiaryRow, DreamkinError, read_diary
from dreamkin_personality.character.parts import parts_of
from dreamkin_personality.character.roster import Roster

logger = logging.getLogger(__name__)


def outdated_facets(folder: Path, characters: Path) -> set[DiaryRow]:
    """Only the operator's own files count: where the diary runs without them, it cannot tell."""
    try:
        rows, roster = read_diary(folder), Roster(characters)
    except DreamkinError as error:
        logger.warning("The diary was not compared with the characters' files. %s", error)
        return set()
    outdated: set[DiaryRow] = set()
    for row in rows:
        is_facet = row.kind not in (DIARY_LINE, DIARY_MEMORY, DIARY_PORTRAIT)
        if is_facet and roster.file_of(character := roster.get(row.name)):
            written = {(part.kind, part.public_text(character)) for part in parts_of(character)}
            if (row.kind, row.text) not in written:
                outdated.add(row)
    return outdated
