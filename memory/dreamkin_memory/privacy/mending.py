"""Mends a portrait or a summary that has lost some of its many sources, at once and with no model.

A sentence stays only if the sources that are left bear it out, so a paraphrase of what is erased goes too.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, insert, select

from dreamkin_memory.base.text import tokens, with_full_stop
from dreamkin_memory.base.types import ItemId, MindId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.grounding import sentences
from dreamkin_memory.language.rarity import EVERYDAY, FILLER, Language, Vocabulary, split
from dreamkin_memory.log.derivation import ItemKind, Role, link_sources, new_item
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.records import PORTRAIT_TOKENS, Form, MemoryKind, Provenance, SummaryKind
from dreamkin_memory.memories.beliefs import supersede
from dreamkin_memory.memories.queries import memories_among
from dreamkin_memory.memories.storing import ACTIVE, NewMemory, remember
from dreamkin_memory.store.tables.conversations import derivations, messages, summaries
from dreamkin_memory.store.tables.knowledge import memories, reflections
from dreamkin_memory.store.transactions import batches

_LINES_READ = 600  # of those that a summary covers; it has let go of what is older


@dataclass(frozen=True)
class Mend:
    """What takes the place of a portrait or a summary."""

    kind: ItemKind
    mind: MindId
    text: str
    sources: Sequence[ItemId]


def plan_mends(
    db: Connection,
    going: Mapping[ItemId, ItemKind],
    blanked: Mapping[ItemId, str],
    chosen: Collection[ItemId],
) -> dict[ItemId, Mend]:
    """Work out what is left of the portraits and latest summaries among some items that are going."""
    found: dict[ItemId, Mend] = {}
    for batch in batches(
        item for item, kind in going.items() if kind is ItemKind.MEMORY and item not in chosen
    ):
        drawn = select(*memories.c["id", "text", "mind_id"]).where(ACTIVE, memories.c.form == Form.PORTRAIT)
        for portrait in db.execute(drawn.where(memories.c.id.in_(batch))).all():
            premises = premises_of(db, portrait.id)
            left = {item: blanked.get(item, text) for item, text in premises.items() if item not in going}
            lost = [text for item, text in premises.items() if left.get(item) != text]
            found[portrait.id] = Mend(
                ItemKind.MEMORY,
                portrait.mind_id,
                mended_portrait(portrait.text, list(left.values()), lost),
                list(left),
            )
    found |= dict(_plan_summaries(db, going, blanked))
    return {item: mend for item, mend in found.items() if mend.text and mend.sources}


def premises_of(db: Connection, portrait: ItemId) -> dict[ItemId, str]:
    """The beliefs that a portrait was drawn from and that still hold, facts and what never fades first."""
    cited = select(derivations.c.source_id).filter_by(derived_id=portrait, role=Role.CITED)
    held = select(*memories.c["id", "text"]).where(
        memories.c.id.in_(cited), memories.c.superseded_by.is_(None)
    )
    return dict(
        db.execute(
            held.order_by(
                memories.c.kind != MemoryKind.FACT, ~memories.c.exact, -memories.c.significance, memories.c.id
            )
        ).all()
    )


def mended_portrait(text: str, premises: Sequence[str], lost: Sequence[str], correction: str = "") -> str:
    """Keep the sentences that some premises bear out, then add each premise that they miss, while it fits.

    A `correction` of what is `lost` is always added. The sentences most like either go, even if borne out,
    as they may differ from it by no more than a "not".
    """
    language = Language.of([text, *premises])
    kept = borne_out(text, premises, lost, language)
    if correction:
        kept = [each for each in kept if not _restates(each, [*lost, correction], premises, language)]
        kept.append(with_full_stop(correction))
    gone = Vocabulary(_keys(each for each in sentences(text) if each not in kept), language)
    for premise in premises:
        keys, untold = _content_keys([premise], language), _untold(premise, kept, language)
        missed = any(map(gone.forms_of, untold)) or len(untold) >= max(len(keys) - 1, 1)  # all but a name
        if not kept or (missed and tokens(" ".join([*kept, premise])) <= PORTRAIT_TOKENS):
            kept.append(with_full_stop(premise))
    return " ".join(kept)


def _restates(sentence: str, beliefs: Sequence[str], others: Sequence[str], language: Language) -> bool:
    """Whether a sentence has most of the words of one of some beliefs, and is no more like any other."""

    def distance(text: str) -> int:
        return len(_untold(text, [sentence], language)) + len(_untold(sentence, [text], language))

    return any(
        2 * len(_untold(belief, [sentence], language)) < len(_content_keys([belief], language))
        and all(distance(belief) <= distance(other) for other in others)
        for belief in beliefs
    )


def _untold(text: str, by: Sequence[str], language: Language) -> list[str]:
    told = Vocabulary(_keys(by), language)
    return [key for key in _content_keys([text], language) if not told.forms_of(key)]


def borne_out(text: str, sources: Sequence[str], lost: Sequence[str], language: Language) -> list[str]:
    """The sentences of a text whose uncommon words, and most of whose others, are in some sources.

    The words that one has in common with a `lost` source must all be in a single source that stays. In a long
    talk, "lost" and "job" each turn up somewhere, and that does not bear out "Sam lost his job".
    """
    told = Vocabulary(_content_keys([text], language), language)

    def shared_with(texts: Sequence[str]) -> set[frozenset[str]]:
        return {frozenset(form for key in _keys([each]) for form in told.forms_of(key)) for each in texts}

    staying, erased = shared_with(sources), shared_with(lost)
    known = frozenset[str]().union(*staying)

    def holds(sentence: str) -> bool:
        keys = _content_keys([sentence], language)
        loose = keys - known
        return (
            2 * len(loose) < len(keys)
            and all(language.zipf(key) >= EVERYDAY for key in loose)
            and all(any(part <= each for each in staying) for part in {each & keys for each in erased})
        )

    return [each for each in sentences(text) if holds(each)]


def apply_mend(db: Connection, old: ItemId, mend: Mend) -> None:
    """Store what takes an item's place. Call it before that is removed."""
    if mend.kind is ItemKind.MEMORY:
        _store_portrait(db, old, mend)
    else:
        _store_summary(db, old, mend)


def _store_portrait(db: Connection, old: ItemId, mend: Mend) -> None:
    mind = get_mind(db, mend.mind)
    gate = inner_gate(mind)
    was = gate.memory(db, old)
    if was and (premises := memories_among(db, gate, mend.sources)):
        drawn = NewMemory(
            MemoryKind.INSIGHT,
            mend.text,
            premises,
            Provenance.INFERRED,
            was.confidence,
            was.significance,
            form=Form.PORTRAIT,
            dreamt_at=was.dreamt_at,
            pinned=was.pinned,
        )
        supersede(db, old, remember(db, mind, drawn))
        db.execute(delete(reflections).filter_by(mind_id=mind.id, stage="refine"))  # so a dream may redraw it


def _store_summary(db: Connection, old: ItemId, mend: Mend) -> None:
    """Store a mended summary as ending at its first line, so that the model folds the later ones in again."""
    was, summary = db.execute(select(summaries).filter_by(id=old)).one(), new_item(db, ItemKind.SUMMARY)
    link_sources(db, summary, dict.fromkeys(mend.sources, Role.CITED))
    row = {"mind_id": was.mind_id, "place_id": was.place_id, "through_id": mend.sources[0], "text": mend.text}
    db.execute(insert(summaries).values(id=summary, **row))


def _plan_summaries(
    db: Connection, going: Mapping[ItemId, ItemKind], blanked: Mapping[ItemId, str]
) -> Iterator[tuple[ItemId, Mend]]:
    if ItemKind.SUMMARY not in going.values():
        return
    latest = (
        select(func.max(summaries.c.id))
        .filter_by(kind=SummaryKind.SUMMARY)
        .group_by(*summaries.c["mind_id", "place_id"])
    )
    links = _summary_links(db, [item for item, kind in going.items() if kind is ItemKind.SUMMARY])
    for summary in [each for each in db.scalars(latest).all() if each in going]:
        cited, earlier = _covered(summary, links)
        lines = [
            row
            for batch in batches(sorted(cited))
            for row in db.execute(
                select(*messages.c["id", "speaker", "text"])
                .where(messages.c.id.in_(batch), messages.c.text.is_not(None))
                .order_by(messages.c.id)
            )
        ]
        left = [row for row in lines if row.id not in going][-_LINES_READ:]
        if left:
            sources = [*earlier.values(), *(f"{row.speaker} {blanked.get(row.id, row.text)}" for row in left)]
            lost = [row.text for row in lines if row.id in going or row.id in blanked]
            text, mind = db.execute(select(*summaries.c["text", "mind_id"]).filter_by(id=summary)).one()
            kept = " ".join(borne_out(text, sources, lost, Language.of([text])))
            staying = [row.id for row in lines if row.id not in going]
            yield (
                summary,
                Mend(ItemKind.SUMMARY, mind, kept, [*dict.fromkeys([left[0].id, *staying, *earlier])]),
            )


def _summary_links(db: Connection, going: Sequence[ItemId]) -> dict[ItemId, dict[ItemId, str | None]]:
    """What each of some summaries cites: lines, and earlier summaries with their texts."""
    found: dict[ItemId, dict[ItemId, str | None]] = {summary: {} for summary in going}
    cited = select(*derivations.c["derived_id", "source_id"], summaries.c.text).outerjoin(
        summaries, summaries.c.id == derivations.c.source_id
    )
    for batch in batches(going):
        for link in db.execute(cited.where(derivations.c.derived_id.in_(batch))):
            found[link.derived_id][link.source_id] = link.text
    return found


def _covered(
    summary: ItemId, links: Mapping[ItemId, Mapping[ItemId, str | None]]
) -> tuple[set[ItemId], dict[ItemId, str]]:
    """The lines behind a chain of summaries that are going, and the text of the last summary before them."""
    lines: set[ItemId] = set()
    earlier: dict[ItemId, str] = {}
    chain = [summary]
    while chain:
        for source, text in links[chain.pop()].items():
            if text is None:
                lines.add(source)
            elif source in links:
                chain.append(source)
            else:
                earlier[source] = text
    return lines, earlier


def _content_keys(texts: Iterable[str], language: Language) -> set[str]:
    return {key for key in _keys(texts) if language.zipf(key) < FILLER}


def _keys(texts: Iterable[str]) -> set[str]:
    return {word.key for text in texts for word in split(text)}
