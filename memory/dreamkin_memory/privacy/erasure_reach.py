"""Follows the derivations from some items to all that goes with them, and to all that repeats their words."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Connection, func, or_, select

from dreamkin_memory.base.types import CircleId, ItemId
from dreamkin_memory.language.rarity import Language, split
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.records import MemoryKind
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.memories.entities import other_names
from dreamkin_memory.privacy.echoes import Alias, Clue, Secret, Supply, Usage
from dreamkin_memory.privacy.rewriting import details_of
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.conversations import derivations, items, messages, scenes, traces
from dreamkin_memory.store.tables.knowledge import growth_steps, memories
from dreamkin_memory.store.transactions import batches

_BEARING = [role for role in Role if role.essential or role is Role.REPEATED]
_FACTS_AND_GOALS = (MemoryKind.FACT, MemoryKind.GOAL)
_LOOK_BACK = 2000  # lines before the erased ones, for the words that a conversation uses anyway
_IN_VIEW = 30  # lines before a reply, taken for its prompt where no trace says what that held
_SAMPLE = 60  # lines from which a conversation's language is told


def kinds_of(db: Connection, wanted: Iterable[ItemId]) -> dict[ItemId, ItemKind]:
    """The kind of each of these items that is not erased yet."""
    living = select(items.c.id, items.c.kind).where(items.c.erased_at.is_(None))
    return {
        row.id: ItemKind(row.kind)
        for batch in batches(wanted)
        for row in db.execute(living.where(items.c.id.in_(batch)))
    }


def resting_on(
    db: Connection, chosen: Collection[ItemId], spared: Collection[ItemId], *, answers: bool
) -> dict[ItemId, ItemKind]:
    """Find some items and all that cannot stand without them.

    The only messages among those are copies, shared or in a branch, and, with `answers`, direct replies to a
    chosen message or to its copy.
    """
    gone = kinds_of(db, chosen)
    asked = {item for item, kind in gone.items() if answers and kind is ItemKind.MESSAGE}
    gone |= kinds_of(db, _imported_replies(db, asked).difference(spared))
    frontier: Collection[ItemId] = list(gone)
    while frontier:
        reached, copies = set(), set()
        for link in _links(db, frontier, _BEARING):
            if link.role == Role.CITED and link.source_id in asked:
                copies.add(link.derived_id)
            if link.derived_id in gone or link.derived_id in spared:
                continue
            if link.role == Role.ANSWERED and link.source_id not in asked:
                continue
            if link.role != Role.REPEATED or _unsupported(db, link.derived_id, gone):
                reached.add(link.derived_id)
        frontier = kinds_of(db, reached)
        gone |= frontier
        asked |= {item for item in copies if gone.get(item) is ItemKind.MESSAGE}
    return gone


def lines_behind(db: Connection, item: ItemId, gone: Mapping[ItemId, ItemKind]) -> list[dict[str, Any]]:
    """Links from an item straight to the messages that it rests on and that are going, however far behind."""
    found: dict[ItemId, dict[str, Any]] = {}
    is_line = kinds_of(db, [item])[item] is ItemKind.MESSAGE
    seen, behind = {item}, [item]
    while behind:
        links = select(derivations).filter_by(derived_id=behind.pop()).where(derivations.c.role.in_(_BEARING))
        for link in db.execute(links).all():
            if link.source_id in gone and link.source_id not in seen:
                seen.add(link.source_id)
                if gone[link.source_id] is ItemKind.MESSAGE:
                    role = link.role if link.derived_id == item else Role.INHERITED
                    found[link.source_id] = link._asdict() | {"derived_id": item, "role": role}
                elif not is_line:
                    behind.append(link.source_id)
    return list(found.values())


@dataclass
class Echoes:
    """What stands without the erased items, but repeats their words or was made from something that does."""

    db: Connection
    erased: Mapping[ItemId, str | None]  # the chosen items; for an edit, with the words that it takes out
    gone: Mapping[ItemId, ItemKind]
    spared: Collection[ItemId]
    standing: Mapping[ItemId, str] = field(default_factory=dict)  # the new text of an edited message
    blanked: dict[ItemId, str] = field(default_factory=dict)  # each with its new text
    remade: dict[ItemId, ItemKind] = field(default_factory=dict)  # they go, and a dream makes them again
    details: dict[ItemId, set[str]] = field(default_factory=dict)  # those that memories which stay must drop

    def __post_init__(self) -> None:
        self._usage = cache(self._read_usage)

    def find(self) -> None:
        """Fill `blanked`, `remade` and `details`."""
        frontier, replies = {*self.gone, *self.erased}, set(self._untraced())
        judged: set[ItemId] = set()
        while frontier:
            needed: dict[ItemId, list[ItemId]] = defaultdict(list)
            for link in _links(self.db, frontier, list(Role)):
                needed[link.derived_id] += [link.source_id] * Role(link.role).essential
            settled = (self.gone, self.erased, self.spared, self.blanked, self.remade, judged)
            reached = [each for each in {*needed, *replies} if not any(each in known for known in settled)]
            before = {*self.blanked, *self.remade}
            lines = self._lines(reached)
            for item, kind in sorted(kinds_of(self.db, reached).items()):
                if kind is ItemKind.MESSAGE:
                    judged.add(item)
                    self._judge_message(item, lines[item])
                elif kind is ItemKind.MEMORY:
                    self._judge_memory(item, built_on_it=bool(needed[item]))
                elif kind in (ItemKind.SUMMARY, ItemKind.DOUBT) or self._step_goes(item, needed[item]):
                    self.remade[item] = kind
            frontier, replies = {*self.blanked, *self.remade} - before, set()

    @cached_property
    def secret(self) -> Secret:
        db, circles = self.db, list(self._circles)
        texts = [(self._origins[item], text) for item, text in self._words.items()]
        here = messages.c.circle_id.in_(circles) & messages.c.text.is_not(None)
        first = min(self._origins.values(), default=0)
        near = select(messages.c.text).where(here).limit(_SAMPLE // 2)
        sample = [
            *db.scalars(near.where(messages.c.id < first).order_by(messages.c.id.desc())),
            *db.scalars(near.where(messages.c.id >= first).order_by(messages.c.id)),
            *(text for _, text in texts[:_SAMPLE]),
        ]
        language = Language.of(text[:1000] for text in sample)
        names = db.scalars(select(messages.c.speaker).where(here).distinct()).all()
        return Secret([*texts, *self._restated(language, names)], language, names, self._other_names())

    @cached_property
    def _words(self) -> dict[ItemId, str]:
        """The text of each chosen item. What is left of an expired message is in the memories of it."""
        found: dict[ItemId, str] = {}
        for batch in batches(self.erased):
            for table in (messages, memories):
                for row in self.db.execute(select(*table.c["id", "text"]).where(table.c.id.in_(batch))):
                    given = self.erased[row.id]
                    found[row.id] = row.text if given is None else given
        expired = [item for item, text in found.items() if text is None]
        found |= dict.fromkeys(expired, "")
        for row in self._memories_of(expired):
            found[row.source_id] += f"{row.text}\n"
        return found

    def _restated(self, language: Language, names: Iterable[str]) -> Iterator[tuple[int, str]]:
        """The rarest word of each fact that goes, since "preggo" is remembered as "pregnant"."""
        known = {word.key for name in names for word in split(name)}
        for row in self._memories_of(item for item, text in self.erased.items() if text is None):
            if row.id in self.gone and row.kind in _FACTS_AND_GOALS:
                keys = [word.key for word in split(row.text) if word.key.isalpha() and word.key not in known]
                yield self._origins[row.source_id], min(keys, key=language.zipf, default="")

    def _other_names(self) -> Iterator[Alias]:
        """The other names that dreams have found for what is erased, such as "Lissabon" for "lisbon"."""
        behind: dict[ItemId, list[ItemId]] = defaultdict(list)
        for row in self._memories_of(self._words):
            if row.id in self.gone:
                behind[row.id].append(row.source_id)
        for memory, erased in behind.items():
            first = min(self._origins[item] for item in erased)
            for said, other in other_names(self.db, memory, "\n".join(self._words[item] for item in erased)):
                yield Alias(first, said, other)

    def _memories_of(self, lines: Iterable[ItemId]) -> Iterator[AnyRow]:
        told = select(derivations.c.source_id, *memories.c["id", "kind", "text"]).join(
            memories, memories.c.id == derivations.c.derived_id
        )
        for batch in batches(lines):
            yield from self.db.execute(
                told.where(derivations.c.source_id.in_(batch), derivations.c.role.in_(EVIDENCE))
            ).all()

    @cached_property
    def _origins(self) -> dict[ItemId, int]:
        """Where in the log each chosen item's words began: a memory's, with its first source."""
        found: dict[ItemId, int] = {item: item for item in self.erased}
        first = (
            select(derivations.c.derived_id, func.min(derivations.c.source_id))
            .join(memories, memories.c.id == derivations.c.derived_id)
            .group_by(derivations.c.derived_id)
        )
        for batch in batches(self.erased):
            found |= dict(self.db.execute(first.where(derivations.c.derived_id.in_(batch))).all())
        return found

    @cached_property
    def _circles(self) -> set[CircleId]:
        where = select(messages.c.circle_id).distinct()
        return {
            circle
            for batch in batches({*self.gone, *self._origins.values()})
            for circle in self.db.scalars(where.where(messages.c.id.in_(batch)))
        }

    def _untraced(self) -> Iterable[ItemId]:
        """The later replies whose prompts are not known whole: imported ones, and those that lost a part."""
        return self.db.scalars(
            select(messages.c.id)
            .outerjoin(traces, traces.c.id == messages.c.id)
            .where(
                messages.c.circle_id.in_(self._circles),
                messages.c.id > min(self._origins.values(), default=0),
                messages.c.character_id.is_not(None),
                or_(traces.c.id.is_(None), traces.c.forgotten > 0),
            )
        ).all()

    def _lines(self, wanted: Iterable[ItemId]) -> dict[ItemId, AnyRow]:
        lines = select(*messages.c["id", "text", "circle_id", "place_id"])
        return {
            row.id: row
            for batch in batches(wanted)
            for row in self.db.execute(lines.where(messages.c.id.in_(batch)))
        }

    def _judge_message(self, item: ItemId, line: AnyRow) -> None:
        if line.text:
            at_hand = cache(
                lambda: self._clues_among(self._sources(item) or self._in_view(item, line.place_id))
            )
            supply = Supply(
                lambda clue: clue in at_hand(),
                lambda clue: self._usage(line.circle_id).uses(clue, before=item),
            )
            self._blank(item, line.text, supply)

    def _judge_memory(self, item: ItemId, *, built_on_it: bool) -> None:
        """A dream can make its own memories again. One that a person chose or worded only loses words."""
        memory = self.db.execute(
            select(memories, items.c.revision)
            .join(items, items.c.id == memories.c.id)
            .where(memories.c.id == item)
        ).one()
        if memory.pinned or memory.dreamt_at is None or memory.revision > 1:
            supply = self._own_sources(item)
            self._blank(item, memory.text, supply)
            beside = details_of(self.db, item)
            if telling := {each for each in beside if self.secret.blank(each, item, supply) != each}:
                self.details[item] = telling
        elif (built_on_it and memory.kind not in _FACTS_AND_GOALS) or self._repeats(
            item, f"{memory.text}\n{memory.gist or ''}"
        ):
            self.remade[item] = ItemKind.MEMORY

    def _step_goes(self, item: ItemId, needed: Iterable[ItemId]) -> bool:
        body = self.db.execute(select(growth_steps.c.body).filter_by(id=item)).scalar_one()
        return any(self.remade.get(source) is ItemKind.TRAIT for source in needed) or self._repeats(
            item, json.dumps(body, ensure_ascii=False)
        )

    def _repeats(self, item: ItemId, text: str) -> bool:
        return self.secret.blank(text, item, self._own_sources(item)) != text

    def _blank(self, item: ItemId, text: str, supply: Supply) -> None:
        if (left := self.secret.blank(text, item, supply)) != text:
            self.blanked[item] = left

    def _own_sources(self, item: ItemId) -> Supply:
        at_hand = cache(lambda: self._clues_among(self._sources(item)))
        return Supply(lambda clue: clue in at_hand(), lambda clue: 0)

    def _sources(self, item: ItemId) -> list[ItemId]:
        return list(self.db.scalars(select(derivations.c.source_id).filter_by(derived_id=item)))

    def _in_view(self, line: ItemId, place: int) -> list[ItemId]:
        before = select(messages.c.id).filter_by(place_id=place).where(messages.c.id < line)
        return list(self.db.scalars(before.order_by(messages.c.id.desc()).limit(_IN_VIEW)))

    def _clues_among(self, sources: Iterable[ItemId]) -> set[Clue]:
        """The clues in those sources that stay. What a character or a dream wrote since may be an echo."""
        found: set[Clue] = set()
        for batch in batches(sources):
            said = self.db.execute(
                select(*messages.c["id", "text", "character_id"]).where(messages.c.id.in_(batch))
            )
            held = self.db.execute(select(*memories.c["id", "text"]).where(memories.c.id.in_(batch)))
            for item, text, echoing in self._staying([*said, *((row.id, row.text, True) for row in held)]):
                found |= self.secret.clues(text, made_at=item if echoing else None)
        return found

    def _read_usage(self, circle: CircleId) -> Usage:
        lines = select(*messages.c["id", "text", "character_id"]).filter_by(circle_id=circle)
        first = min(self._origins.values())
        before = lines.where(messages.c.id < first).order_by(messages.c.id.desc()).limit(_LOOK_BACK)
        rows = [*self.db.execute(before), *self.db.execute(lines.where(messages.c.id >= first))]
        return Usage(self.secret, self._staying(rows))

    def _staying(self, rows: Iterable[AnyRow | tuple[ItemId, str, bool]]) -> Iterator[tuple[int, str, bool]]:
        for item, text, character in rows:
            if text and item not in self.gone:
                yield item, self.standing.get(item, text), bool(character)


def _links(db: Connection, sources: Iterable[ItemId], roles: Collection[Role]) -> Iterator[AnyRow]:
    links = select(*derivations.c["derived_id", "source_id", "role"]).where(derivations.c.role.in_(roles))
    for batch in batches(sources):
        yield from db.execute(links.where(derivations.c.source_id.in_(batch))).all()


def _imported_replies(db: Connection, asked: Collection[ItemId]) -> set[ItemId]:
    """Imports do not say what answers what, so a reply is the character's line that ends a person's turn."""
    imported = (
        select(messages.c.scene_id).join(scenes, scenes.c.id == messages.c.scene_id).where(scenes.c.imported)
    )
    wanted = {
        scene for batch in batches(asked) for scene in db.scalars(imported.where(messages.c.id.in_(batch)))
    }
    lines = select(*messages.c["id", "speaker", "character_id"]).order_by(messages.c.said_at, messages.c.id)
    found: set[ItemId] = set()
    for scene in wanted:
        waiting = None  # who has said one of these lines, and had no reply yet
        for line in db.execute(lines.filter_by(scene_id=scene)).all():
            if line.character_id and waiting is not None:
                found.add(line.id)
            if line.character_id or line.speaker not in (waiting, ""):  # a tombstone has no speaker
                waiting = None
            if line.id in asked and not line.character_id:
                waiting = line.speaker
    return found


def _unsupported(db: Connection, memory: ItemId, doomed: Collection[ItemId]) -> bool:
    """Whether all of a memory's evidence goes, or the first telling of a lesson, whose words it keeps."""
    evidence = (
        select(derivations.c.source_id).filter_by(derived_id=memory).where(derivations.c.role.in_(EVIDENCE))
    )
    sources = sorted(db.scalars(evidence))
    is_lesson = db.scalar(select(memories.c.kind).filter_by(id=memory)) == MemoryKind.LESSON
    return all(source in doomed for source in (sources[:1] if is_lesson else sources))
