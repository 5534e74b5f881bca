from dataclasses import replace

import pytest

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.log.records import Correction, Form, MemoryKind, Provenance
from dreamkin_memory.memories.beliefs import belief_history, contest, open_conflicts
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.lesson_bearing import Bearing, guess_bearing
from dreamkin_memory.memories.storing import NewMemory, pin_memory, remember
from dreamkin_memory.privacy.corrections import correct_memory
from tests.support.stored import everything_stored


@pytest.mark.both_databases
def test_rewording_changes_only_the_words_and_changes_them_everywhere(world):
    dm = world.dm("Sam")
    mind, gate, line = world.mind("Wren", dm), world.gate("Wren", dm), world.say("Sam", dm, "got a dog")
    told = NewMemory(MemoryKind.FACT, "Sam has a dog named Bisquit.", [line], Provenance.TOLD, 0.8, 0.5)
    things = [Thing("Sam", ThingKind.PERSON), Thing("Bisquit", ThingKind.THING)]
    ties = [Relation("Sam", "has a dog", "Bisquit")]
    remember(world.db, mind, replace(told, told_by="Sam", things=things, relations=ties))
    (before,) = gate.memories(world.db)
    contest(world.db, before.id, world.remember("Wren", dm, "Sam has no pets.", line).id)
    portrait = NewMemory(MemoryKind.INSIGHT, "Sam dotes on Bisquit.", [before], Provenance.INFERRED, 0.8, 0.5)
    remember(world.db, mind, replace(portrait, form=Form.PORTRAIT, dreamt_at=world.now))

    correct_memory(world.db, before, "Sam has a dog named Pepper.", Correction.REWORDED, world.tick(days=9))

    after = gate.memory(world.db, before.id)
    assert after == replace(before, text="Sam has a dog named Pepper.", revision=after.revision)
    assert len(open_conflicts(world.db, gate)) == 1
    assert "'has a dog'" in everything_stored(world.db)
    assert "bisquit" not in everything_stored(world.db).lower()


@pytest.mark.parametrize("how", [Correction.CHANGED, Correction.WRONG])
def test_only_what_has_changed_is_remembered_as_the_past(world, how):
    dm = world.dm("Sam")
    old = world.remember("Wren", dm, "Sam lives in Leeds.", world.say("Sam", dm, "leeds is home"))

    new = correct_memory(world.db, old, "Sam lives in York.", how, world.tick())

    history = belief_history(world.db, world.gate("Wren", dm), new)
    assert (len(history.earlier), len(history.mistakes)) == ((1, 0) if how is Correction.CHANGED else (0, 1))
    with pytest.raises(DreamkinError, match="replaced"):
        pin_memory(world.db, old.id)


@pytest.mark.parametrize(
    ("new", "old", "cosine", "bearing"),
    [
        ("Keep your answers long", "Keep your answers short", 0.8, Bearing.OPPOSES),
        ("use imperial units", "Use metric units.", 0.7, Bearing.OPPOSES),
        ("dont use emoji", "use emoji", 0.8, Bearing.OPPOSES),
        ("no uses emojis", "usa muchos emojis por favor", 0.8, Bearing.OPPOSES),
        ("keep your answers short!", "Keep your answers short", 1.0, Bearing.REPEATS),
        ("no cooking advice", "Keep your answers short", 0.1, Bearing.ADDS),
    ],
)
def test_with_no_model_a_lesson_is_compared_by_its_wording(new, old, cosine, bearing):
    assert guess_bearing(new, old, cosine) is bearing
