"""Several processes, each with an index of its own, over one database and perhaps one Qdrant server."""

import socket
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import numpy as np
import pytest
from qdrant_client import QdrantClient

from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.index import shared_collections
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.privacy.erasure import revise_message
from dreamkin_memory.privacy.expiry import expire
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from tests.support.qdrant_server import QdrantStandIn
from tests.support.world import World

FRUIT = ("apples", "pears", "plums", "figs", "limes")


class Cluster:
    def __init__(self, installation, settings):
        self.store, self.embedder, self.settings = (
            installation.store,
            installation.memory.index.embedder,
            settings,
        )

    def process(self, **changes):
        return Index(self.store, self.embedder, QdrantSettings(**{**self.settings, **changes}))

    def tell(self, name, *lines):
        with self.store.writing() as db:
            world = World(db)
            return world.gate("Wren", world.dm(name)), [
                world.say(name, world.dm(name), line) for line in lines
            ]

    def erase(self, line):
        """Erase as a process with no index would, and return the minds that others must catch up."""
        stale = set()
        with patch.object(self.store, "reindex", stale.update), self.store.writing() as db:
            World(db).erase(line)
        return stale

    def collections(self):
        """The vectors on the server, by mind."""
        client = QdrantClient(str(self.settings["url"]), check_compatibility=False)
        names = [each.name for each in client.get_collections().collections]
        return {
            int(name.split("-")[-2]): [
                each.vector for each in client.scroll(name, limit=99, with_vectors=True)[0]
            ]
            for name in names
            if name.startswith(self.settings["prefix"] + "-")
        }

    def server_has(self, word):
        (its_own,) = np.flatnonzero(self.embedder.embed([word])[0])
        return any(vector[its_own] for vectors in self.collections().values() for vector in vectors)


@pytest.fixture
def stand_in():
    with QdrantStandIn() as running:
        yield running


@pytest.fixture
def faulty(installation, stand_in):
    """Always on the stand-in, which can be made to fail."""
    return Cluster(installation, {"url": stand_in.url, "prefix": "test"})


@pytest.fixture
def cluster(installation, faulty):
    """On the server in `TEST_QDRANT_URL`, if there is one."""
    settings = installation.settings.qdrant
    return Cluster(installation, settings.model_dump()) if settings.url else faulty


def texts(index, gate, query):
    return [found.item.text for found in recall(index, gate, query, limit=5, floor=RELEVANCE_FLOOR)]


def by_meaning(index, gate, word):
    with index.holding([gate.mind.id]):
        return index.nearest(gate.mind.id, index.embedder.embed([word])[0], 1)


def in_an_hour():
    return datetime.now(UTC) + timedelta(hours=1)


@pytest.mark.both_databases
def test_an_index_in_memory_notices_what_another_process_erased_and_edited(faulty):
    index = faulty.process(url=None)
    gate, (secret, typo) = faulty.tell("Sam", "Zanzibar", "I play the obeo")
    assert texts(index, gate, "Zanzibar") == ["Zanzibar"]

    faulty.erase(secret)
    with faulty.store.writing() as db:
        revise_message(db, typo.id, "I play the oboe", datetime.now(UTC))

    assert texts(index, gate, "oboe") == ["I play the oboe"]
    with index.holding([gate.mind.id]) as held:
        assert not any(len(held[gate.mind.id].keywords.holders(word)) for word in ("zanzibar", "obeo"))


def test_idle_minds_are_unloaded_when_together_they_hold_too_much(faulty):
    index = faulty.process(url=None, loaded_items=12)
    sam, ana, ben = (faulty.tell(name, *FRUIT)[0].mind.id for name in ("Sam", "Ana", "Ben"))
    large = faulty.tell("Kit", *FRUIT * 3)[0].mind.id

    for mind in (sam, ana, sam, ben):
        index.load(mind)
    assert set(index._loaded) == {sam, ben}
    index.load(large)
    assert set(index._loaded) == {large}


def test_each_mind_has_a_collection_and_a_second_process_writes_nothing_again(faulty, stand_in):
    (sam, said), (ana, _) = faulty.tell("Sam", *FRUIT), faulty.tell("Ana", "Zanzibar")
    assert by_meaning(faulty.process(), sam, "limes") == [said[4].id]
    by_meaning(faulty.process(), ana, "limes")
    assert not any(b"limes" in body or b"Sam" in body for _, body in stand_in.asked)
    stand_in.asked.clear()

    assert by_meaning(faulty.process(), sam, "pears") == [said[0].id]

    assert "points" not in dict(stand_in.asked)
    assert {mind: len(points) for mind, points in faulty.collections().items()} == {
        sam.mind.id: 2,
        ana.mind.id: 1,
    }


@pytest.mark.both_databases
def test_long_idle_collections_past_the_limit_are_dropped_and_reload_when_needed(cluster, model):
    worker, scheduler = cluster.process(), cluster.process(collections=1)
    (sam, said), (ana, _) = cluster.tell("Sam", *FRUIT), cluster.tell("Ana", *FRUIT)
    for gate in (sam, ana):
        by_meaning(worker, gate, "limes")
    model.embedded.clear()

    scheduler.tidy(datetime.now(UTC))
    assert set(cluster.collections()) == {sam.mind.id, ana.mind.id}
    scheduler.tidy(in_an_hour())
    assert set(cluster.collections()) == {ana.mind.id}

    assert by_meaning(worker, sam, "limes") == [said[4].id]
    assert model.embedded == ["limes"]


def test_erasure_in_one_process_takes_out_what_another_wrote(cluster):
    gate, (secret, *rest) = cluster.tell("Sam", "Zanzibar", *FRUIT)
    by_meaning(cluster.process(), gate, "figs")
    assert cluster.server_has("Zanzibar")

    cluster.process().after_erasure(cluster.erase(secret))
    assert (cluster.server_has("Zanzibar"), cluster.server_has("figs")) == (False, True)

    cluster.process().after_erasure({mind for line in rest for mind in cluster.erase(line)})
    assert cluster.collections() == {}


def test_a_write_that_an_erasure_overtakes_is_taken_back(faulty, stand_in):
    gate, (secret, *_) = faulty.tell("Sam", "Zanzibar", *FRUIT)

    def erase_first(action):
        if action == "points":
            stand_in.before = lambda action: None
            faulty.process().after_erasure(faulty.erase(secret))

    stand_in.before = erase_first
    assert texts(faulty.process(), gate, "figs") == ["figs"]
    assert not faulty.server_has("Zanzibar")


@pytest.mark.both_databases
@pytest.mark.parametrize("how", ["erased", "edited", "expired"])
def test_what_went_while_the_server_was_down_goes_from_it_later(faulty, stand_in, installation, how):
    gate, (secret, *_) = faulty.tell("Sam", "Zanzibar", *FRUIT)
    by_meaning(faulty.process(), gate, "figs")
    stand_in.down = True
    with faulty.store.writing() as db:
        if how == "erased":
            World(db).erase(secret)
        elif how == "edited":
            revise_message(db, secret.id, "quinces", in_an_hour())
        else:
            privacy = installation.settings.privacy.model_copy(update={"keep_days": 1})
            expire(db, privacy.keep_days, secret.said_at + timedelta(days=1, seconds=1))
    faulty.process().after_erasure([gate.mind.id])
    stand_in.down = False
    assert faulty.server_has("Zanzibar")

    faulty.process().tidy(in_an_hour())

    assert (faulty.server_has("Zanzibar"), faulty.server_has("figs")) == (False, True)
    stand_in.asked.clear()
    faulty.process().tidy(in_an_hour())
    assert set(dict(stand_in.asked)) == {""}  # it only lists them


def test_an_outage_is_waited_for_once_and_caught_up_with_even_if_all_was_lost(
    faulty, stand_in, monkeypatch, caplog
):
    index = faulty.process()
    gate, _ = faulty.tell("Sam", *FRUIT[:4])
    by_meaning(index, gate, "figs")
    stand_in.down, stand_in.asked = True, []
    faulty.tell("Sam", "Zanzibar")

    assert [texts(index, gate, "Zanzibar") for _ in range(3)] == [["Zanzibar"]] * 3
    assert (len(stand_in.asked), caplog.text.count("recall is by keywords")) == (1, 1)

    stand_in.down = False
    stand_in.wipe()
    soon = shared_collections.time.monotonic() + 11
    monkeypatch.setattr(shared_collections, "time", type("Clock", (), {"monotonic": lambda: soon}))
    assert by_meaning(index, gate, "Zanzibar")
    assert (faulty.server_has("Zanzibar"), faulty.server_has("figs")) == (True, True)


def test_tidying_drops_another_embedders_collections_and_leaves_other_installations_alone(faulty, stand_in):
    gate, _ = faulty.tell("Sam", *FRUIT)
    by_meaning(faulty.process(), gate, "figs")
    (ours,) = stand_in.local._client.collections
    for name in ("test-mind-1-00000000", ours.replace("-1-", "-999-"), f"{ours}-copy", f"other-{ours}"):
        stand_in.local.create_collection(name, {})

    faulty.process().tidy(in_an_hour())

    assert set(stand_in.local._client.collections) == {ours, f"{ours}-copy", f"other-{ours}"}


def test_with_nothing_at_qdrants_address_people_are_answered_found_and_forgotten(dreamkin, configure, caplog):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(qdrant__url=f"http://127.0.0.1:{unused.getsockname()[1]}")

        assert dreamkin("chat --user Sam", "My dog is called Biscuit", "What is my dog called?").out
        assert "Biscuit" in dreamkin("recall --user Sam --character Wren", "dog").out
        assert "Forgot" in dreamkin("forget --user Sam --yes").out

    assert "correct qdrant.url" in caplog.text
