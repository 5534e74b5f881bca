"""What the two stages that think about memories share: how those are shown, and how a thought is checked."""

from collections.abc import Sequence
from datetime import tzinfo

from dreamkin_memory.base.text import quote, spell_date, tokens
from dreamkin_memory.dreams.stages.validate import LONGEST
from dreamkin_memory.language.grounding import bare, inventions, lenders
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Provenance
from dreamkin_memory.memories.storing import NewMemory


def show(number: int, memory: Memory, zone: tzinfo, remark: str = "") -> str:
    day = spell_date(memory.said_at.astimezone(zone))
    return f"{number}. ({day}{remark and f', {remark}'}) {quote(memory.text)}"


def cited(numbers: Sequence[int], shown: Sequence[Memory]) -> list[Memory]:
    return [shown[number - 1] for number in dict.fromkeys(numbers) if 1 <= number <= len(shown)]


def infer(
    text: str,
    premises: Sequence[Memory],
    shown: Sequence[Memory],
    form: Form,
    confidence: float,
    *,
    vouched: bool = False,
) -> NewMemory | None:
    """Make a memory of a model's thought, if it is sound.

    A thought needs two premises, and is more than a copy of one. Unless a second look has `vouched` for it,
    it adds no name or number to them.
    """
    text, said = " ".join(text.split()), " ".join(premise.text for premise in premises)
    if len(premises) < 2 or tokens(text) > LONGEST or (inventions(text, said) and not vouched):
        return None
    if any(bare(text) in bare(premise.text) for premise in premises):
        return None
    return NewMemory(
        MemoryKind.INSIGHT,
        text,
        premises,
        Provenance.INFERRED,
        confidence,
        significance=0.2 if form is Form.WONDERING else max(premise.significance for premise in premises),
        context=shown if vouched else lenders(text, said, shown),  # a translation hides what it borrowed
        form=form,
    )
