"""Reads dreamt scenes for a mind to look back over, in as few calls as will hold them."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select

from dreamkin_memory.base.text import tokens
from dreamkin_memory.gate import LASTING, inner_gate
from dreamkin_memory.language.words import content_words
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Message
from dreamkin_memory.memories.growth_records import DreamtScene
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.store.tables.conversations import messages, traces
from dreamkin_personality.growth.evidence import Finding
from dreamkin_personality.growth.noticing import LINE_TOKENS
from dreamkin_personality.growth.step_history import read_steps
from dreamkin_personality.growth.steps import (
    ModelStep,
    only,
)

_CALL_TOKENS = 4000
_CALL_SCENES = 8
_SMALL_TALK = 3  # content words from people

Scene = tuple[DreamtScene, list[Message]]


def read_scenes(db: Connection, mind: Mind, dreamt: Sequence[DreamtScene]) -> list[Scene]:
    gate, barred, order = inner_gate(mind), barred_to(db, mind.id), (messages.c.said_at, messages.c.id)
    read = (
        (each, gate.messages(db, messages.c.scene_id == each.scene, LASTING, order=order)) for each in dreamt
    )
    return [(each, [line for line in lines if line.id not in barred]) for each, lines in read]


def is_telling(lines: Sequence[Message]) -> bool:
    return sum(len(content_words(line.text)) for line in lines if line.speaker.person) >= _SMALL_TALK


def _cost(lines: Sequence[Message]) -> int:
    return sum(min(tokens(line.text), LINE_TOKENS) + 6 for line in lines)


def abridged(lines: Sequence[Message]) -> list[Message]:
    """A scene too long for one call keeps the people's longest lines."""
    room, kept = _CALL_TOKENS, set()
    for line in sorted(lines, key=lambda line: (line.speaker.person is None, -len(line.text))):
        room -= _cost([line])
        if room >= 0:
            kept.add(line.id)
    return [line for line in lines if line.id in kept]


def scene_batches(scenes: Sequence[Scene]) -> Iterator[list[Scene]]:
    batch: list[Scene] = []
    for scene in scenes:
        if batch and (len(batch) == _CALL_SCENES or sum(_cost(s[1]) for s in (*batch, scene)) > _CALL_TOKENS):
            yield batch
            batch = []
        batch.append(scene)
    if batch:
        yield batch


def new_model(db: Connection, mind: Mind, lines: Sequence[Message]) -> list[Finding]:
    """The model that wrote every one of a scene's replies, if it is not the one before."""
    own = [line for line in lines if line.speaker.character == mind.character][-20:]
    used = set(db.scalars(select(traces.c.model).where(traces.c.id.in_([line.id for line in own]))))
    before = [step.body.name for step in only(ModelStep, read_steps(db, mind, (ModelStep,)))]
    return [Finding(ModelStep(*used), own[:1])] if len(used) == 1 and before[-1:] != [*used] else []
