"""Reads dreamt scenes for a mind to look back over, in as few calls as will hold them."""

from bisect import bisect
from collections.abc import Iterator, Sequence

from dreamkin_memory import (
    NO_MODEL,
    Connection,
    DreamtScene,
    Message,
    Mind,
    barred_to,
    inner_gate,
    models_behind,
    scene_lines,
    tokens,
    words,
)
from dreamkin_personality.growth.signs.evidence import Finding
from dreamkin_personality.growth.signs.noticing import LINE_TOKENS
from dreamkin_personality.growth.step_history import read_steps
from dreamkin_personality.growth.steps import ModelStep, only

_CALL_TOKENS = 4000
_CALL_SCENES = 8
_FEWEST_WORDS = 4  # from people; a scene with fewer is only a greeting

Scene = tuple[DreamtScene, list[Message]]


def read_scenes(db: Connection, mind: Mind, dreamt: Sequence[DreamtScene]) -> list[Scene]:
    gate, barred = inner_gate(mind), barred_to(db, mind.id)
    read = ((each, scene_lines(db, gate, each.scene, lasting=True)) for each in dreamt)
    return [(each, [line for line in lines if line.id not in barred]) for each, lines in read]


def with_replies(db: Connection, mind: Mind, cited: Sequence[Message]) -> list[Message]:
    """Add to each person's line what the character said just before and after, where a change shows."""
    gate, barred, found = inner_gate(mind), barred_to(db, mind.id), set(cited)
    for scene in {line.scene for line in cited}:
        lines = scene_lines(db, gate, scene, lasting=True)
        own = [at for at, line in enumerate(lines) if line.speaker.character == mind.character]
        for at, line in enumerate(lines):
            if line.speaker.person and line in cited:
                after = bisect(own, at)
                found.update(lines[each] for each in own[max(after - 1, 0) : after + 1])
    return sorted((line for line in found if line.id not in barred), key=lambda line: (line.said_at, line.id))


def is_telling(lines: Sequence[Message]) -> bool:
    return sum(len(words(line.text)) for line in lines if line.speaker.person) >= _FEWEST_WORDS


def _cost(lines: Sequence[Message]) -> int:
    return sum(min(tokens(line.text), LINE_TOKENS) + 6 for line in lines)


def abridged(lines: Sequence[Message]) -> list[Message]:
    """Fit some lines into one call. If they are too many, the people's longest are kept."""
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
    used = set(models_behind(db, mind, [line.id for line in own]).values()) - {NO_MODEL}
    before = [step.body.name for step in only(ModelStep, read_steps(db, mind, (ModelStep,)))]
    return [Finding(ModelStep(*used), own[:1])] if len(used) == 1 and before[-1:] != [*used] else []
