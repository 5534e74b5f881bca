"""The three ways to correct a memory: it is badly worded, it was never true, or it has changed.

What was never true stays in the memory's history, and a line that said it is recalled with a warning. A
rewording reaches the portrait and shared copies, and keeps the dates, teller and contradictions. A correction
by an admin or author outside their own DMs rests on the old belief, and is erased with it unless spared.
"""

from collections.abc import Callable, Iterator
from datetime import datetime
from difflib import SequenceMatcher

from sqlalchemy import Connection, delete, select

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.rarity import EVERYDAY, Language, split
from dreamkin_memory.log.derivation import Role, Source, derive, require_unchanged
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.records import Correction, Form, Memory, MemoryKind, Message
from dreamkin_memory.memories.beliefs import replace_belief
from dreamkin_memory.memories.storing import CURRENT, update_memory
from dreamkin_memory.privacy.mending import mended_portrait, premises_of
from dreamkin_memory.privacy.rewriting import rewrite_details, set_text
from dreamkin_memory.privacy.sharing import SHARED_MARK
from dreamkin_memory.store.tables.conversations import derivations, shares
from dreamkin_memory.store.tables.knowledge import memories

_LONGEST_SWAP = 3  # words


def correct_memory(
    db: Connection,
    memory: Memory,
    text: str,
    how: Correction,
    now: datetime,
    *,
    said: Message | None = None,
    published: bool = False,
) -> ItemId:
    """Correct a memory, and return the one that now holds the text.

    `said` is the person's logged words; an operator's correction rests on the old belief. A rewording stays
    in the diary only if it is to be `published`, since nobody else has read the new words.
    """
    require_unchanged(db, [memory])
    if db.scalar(select(memories.c.superseded_by).filter_by(id=memory.id)):
        raise DreamkinError("That memory has been replaced already. Correct the one that replaced it.")
    if how is Correction.REWORDED:
        _reword(db, memory, text.strip(), published=published)
        return memory.id
    gate = inner_gate(get_mind(db, memory.mind))
    new = replace_belief(db, memory, text, how, now, said)
    for drawn in _drawn_from(db, memory):
        if drawn.form is Form.PORTRAIT:
            db.execute(delete(derivations).filter_by(derived_id=drawn.id, source_id=memory.id))
            derive(db, drawn.id, [Source(each) for each in gate.memories(db, memories.c.id == new)])
            _mend(db, drawn, memory, new)
        elif (
            how is Correction.WRONG
            and drawn.kind is MemoryKind.INSIGHT
            and drawn.id != new
            and not drawn.pinned
        ):
            update_memory(db, drawn.id, archived=True)
    return new


def _reword(db: Connection, memory: Memory, text: str, *, published: bool) -> None:
    """Change a memory's words and nothing else: there, in shared copies and in what was drawn from it."""
    swap = _swapping(memory.text, text)
    lines = db.scalars(
        select(shares.c.message_id)
        .join(derivations, derivations.c.derived_id == shares.c.message_id)
        .where(derivations.c.source_id == memory.id)
    ).all()
    told = select(derivations.c.derived_id).where(derivations.c.source_id.in_(lines))
    copies = db.scalars(
        select(memories.c.id).filter_by(text=memory.text).where(memories.c.id.in_(told))
    ).all()
    for line in lines:
        set_text(db, line, SHARED_MARK + text, published=published)
    for each in (memory.id, *copies):
        set_text(db, each, text, published=published)
        rewrite_details(db, each, swap)
    for drawn in _drawn_from(db, memory):
        if drawn.form is Form.PORTRAIT:
            _mend(db, drawn, memory, memory.id)
        elif drawn.dreamt_at and swap(drawn.text) != drawn.text:
            set_text(db, drawn.id, swap(drawn.text), published=published)
            rewrite_details(db, drawn.id, swap)


def _drawn_from(db: Connection, memory: Memory) -> list[Memory]:
    citing = select(derivations.c.derived_id).filter_by(source_id=memory.id, role=Role.CITED)
    return inner_gate(get_mind(db, memory.mind)).memories(db, CURRENT, memories.c.id.in_(citing))


def _mend(db: Connection, portrait: Memory, was: Memory, corrected: ItemId) -> None:
    premises = premises_of(db, portrait.id)
    correction = premises.pop(corrected, "")
    text = mended_portrait(portrait.text, list(premises.values()), [was.text], correction)
    if text and text != portrait.text:
        set_text(db, portrait.id, text, published=False)


def _swapping(before: str, after: str) -> Callable[[str], str]:
    """Repeat a rewording in other texts, where it put a few words in place of a few uncommon ones."""
    swaps = dict(_swaps(before, after))

    def swap(text: str) -> str:
        for old, new in swaps.items():
            words = split(text)
            for at in reversed(range(len(words))):
                run = words[at : at + len(old)]
                if tuple(word.key for word in run) == old:
                    text = text[: run[0].start] + new + text[run[-1].end :]
        return text

    return swap


def _swaps(before: str, after: str) -> Iterator[tuple[tuple[str, ...], str]]:
    language, new = Language.of([before]), split(after)
    old, kept = [word.key for word in split(before)], [word.key for word in new]
    for change, start, end, first, last in SequenceMatcher(None, old, kept, autojunk=False).get_opcodes():
        brief = change == "replace" and max(end - start, last - first) <= _LONGEST_SWAP
        if brief and any(language.zipf(key) < EVERYDAY and key not in kept for key in old[start:end]):
            yield tuple(old[start:end]), after[new[first].start : new[last - 1].end]
