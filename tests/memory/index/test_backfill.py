"""Recall while vectors are missing: after a change of embedder, and while it is down."""

import threading

import numpy as np
import pytest

from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.index import backfill, search_index
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.index.vectors import minds_to_reembed
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from tests.support.model_server import bag_of_words
from tests.support.world import World

DOG = "My dog is called Biscuit"


class Slow:
    """It knows that a hound is a dog, and embeds no history until it is let go."""

    name = "slow"

    def __init__(self):
        self.begun, self.free, self.down = threading.Event(), threading.Event(), False

    def embed(self, texts):
        if self.down:
            raise ModelError("The embedder is down.")
        if threading.current_thread().name == "backfill":
            self.begun.set()
            assert self.free.wait(30)
        rows = np.array([bag_of_words(text.replace("hound", "dog")) for text in texts], np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture
def history(installation, monkeypatch):
    monkeypatch.setattr(search_index, "_BATCH", 4)
    with installation.store.writing() as db:
        world = World(db)
        said = [world.say("Sam", world.dm("Sam"), line) for line in (*map(str, range(100, 110)), DOG)]
        return world.gate("Wren", world.dm("Sam")), said[-1]


@pytest.fixture
def index(installation):
    index = Index(installation.store, Slow(), QdrantSettings())
    yield index
    index.embedder.free.set()
    index.close()


def found(index, gate, query):
    return [each.item.text for each in recall(index, gate, query, limit=3, floor=RELEVANCE_FLOOR)]


def test_keywords_answer_while_a_history_is_embedded_and_meaning_does_afterwards(index, history):
    gate, _ = history
    assert found(index, gate, "whats my dog called") == [DOG]
    assert index.embedder.begun.wait(30)
    assert (found(index, gate, "dog"), found(index, gate, "hound")) == ([DOG], [])

    index.embedder.free.set()
    index.backfill.wait(30)

    assert found(index, gate, "hound") == [DOG]


def test_a_line_that_is_erased_while_it_is_being_embedded_gets_no_vector(installation, index, history):
    gate, dog = history
    found(index, gate, "dog")
    assert index.embedder.begun.wait(30)
    with installation.store.writing() as db:
        World(db).erase(dog)
    index.after_erasure([gate.mind.id])

    index.embedder.free.set()
    index.backfill.wait(30)

    (its_own,) = np.flatnonzero(index.embedder.embed(["Biscuit"])[0])
    for each in (index, Index(installation.store, index.embedder, QdrantSettings())):
        with each.holding([gate.mind.id]) as held:
            assert (held[gate.mind.id].unembedded, held[gate.mind.id].vectors[:, its_own].any()) == (0, False)


def test_an_embedder_that_is_down_leaves_keywords_and_one_warning_until_it_is_back(
    index, history, caplog, monkeypatch
):
    monkeypatch.setattr(backfill.Backoff, "wait", lambda self, failures: self.first / 1000)
    gate, _ = history
    index.embedder.down = True

    assert [found(index, gate, query) for query in ("dog", "hound", "volcano")] == [[DOG], [], []]
    assert sum("recall is by keywords alone" in line for line in caplog.messages) == 1

    index.embedder.down = False
    index.embedder.free.set()
    index.backfill.wait(30)

    assert (found(index, gate, "hound"), index.trouble) == ([DOG], None)


async def test_the_scheduler_replaces_another_embedders_vectors_with_nobody_talking(
    installation, index, history, model
):
    gate, _ = history
    index.load(gate.mind.id)
    name = installation.memory.embedder.name
    assert await installation.store.read(minds_to_reembed, name) == [gate.mind.id]

    await installation.scheduler.reembed()
    installation.memory.index.backfill.wait(30)

    assert (len(model.embedded), f"Sam: {DOG}" in model.embedded[:4]) == (11, True)
    assert await installation.store.read(minds_to_reembed, name) == []


def test_a_question_is_answered_from_keywords_when_the_embedder_is_down(dreamkin, model, configure):
    configure(reply__window=4)
    model.embedder_down = True
    dreamkin("chat --user Sam", DOG, "/teach keep it short when i talk about work", "/teach no puns", *"abc")
    model.reply = lambda asked: "He is called Biscuit."

    assert dreamkin("chat --user Sam", "whats my dog called?").out == "Wren: He is called Biscuit.\n"
    assert f'Sam: "{DOG}"' in model.prompts()[-1]
    assert DOG in dreamkin("recall --user Sam --character Wren", "dog").out
