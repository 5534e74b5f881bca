import socket

import pytest
from pydantic import HttpUrl

from dreamkin_bot.models.embedders import embedder_for
from dreamkin_memory.errors import VectorSearchError
from dreamkin_memory.index import Index
from dreamkin_memory.index.settings import QdrantSettings
from dreamkin_memory.recall import FLOOR, recall
from tests.support.world import World


def tell(installation, name, *lines):
    with installation.store.writing() as db:
        world = World(db)
        said = [world.say(name, world.dm(name), line) for line in lines]
        return world.gate("Wren", world.dm(name)), said


def texts(index, gate, query):
    return [found.item.text for found in recall(index, gate, query, limit=5, floor=FLOOR)]


def test_a_remark_is_recallable_before_any_dream(installation):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit", "I ride a green bicycle")

    assert texts(installation.index, gate, "what are my dogs called?") == ["My dog is called Biscuit"]


@pytest.mark.parametrize(
    ("said", "query"), [("我的猫叫小白今年三岁", "小白"), ("I love the Café Müller", "cafe muller")]
)
def test_words_are_found_without_spaces_or_accents(installation, said, query):
    gate, _ = tell(installation, "Sam", said, "今天天气很好")

    assert texts(installation.index, gate, query) == [said]


def test_a_loaded_mind_catches_up_with_what_was_added_and_erased_elsewhere(installation):
    gate, (dog,) = tell(installation, "Sam", "My dog is called Biscuit")
    assert texts(installation.index, gate, "dog")
    tell(installation, "Sam", "The dog next door barks")
    with installation.store.writing() as db:
        World(db).erase(dog)

    assert texts(installation.index, gate, "dog") == ["The dog next door barks"]


def test_a_dropped_mind_reloads_without_embedding_anything_again(installation, model):
    index = Index(installation.store, installation.index.embedder, QdrantSettings(loaded_minds=1))
    sam, _ = tell(installation, "Sam", "My dog is called Biscuit")
    ana, _ = tell(installation, "Ana", "My dog is called Pepper")

    found = [texts(index, gate, "dog") for gate in (sam, ana, sam)]

    assert found == [["My dog is called Biscuit"], ["My dog is called Pepper"], ["My dog is called Biscuit"]]
    assert sum("Biscuit" in text for text in model.embedded) == 1


def test_another_embedder_makes_its_own_vectors(installation, model):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit")
    installation.index.load(gate.mind.id)
    other = embedder_for(installation.settings.embedder.model_copy(update={"name": "other"}))

    assert texts(Index(installation.store, other, QdrantSettings()), gate, "dog")
    assert sum("Biscuit" in text for text in model.embedded) == 2


def test_a_qdrant_server_that_is_down_is_named(installation):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = HttpUrl(f"http://127.0.0.1:{unused.getsockname()[1]}")
        index = Index(installation.store, installation.index.embedder, QdrantSettings(url=url))

        with pytest.raises(VectorSearchError, match=r"correct qdrant\.url"):
            texts(index, gate, "dog")
