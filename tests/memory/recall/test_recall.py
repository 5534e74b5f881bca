import math
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, strategies as st

from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.index.contents import Contents
from dreamkin_memory.index.local_qdrant import Collections
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.language.dates import find_periods
from dreamkin_memory.log.records import MemoryKind, Message, Provenance, Speaker
from dreamkin_memory.memories.beliefs import supersede
from dreamkin_memory.memories.entities import Thing
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall, similar_memories
from dreamkin_memory.recall.unprompted import Talk
from tests.support.model_server import bag_of_words
from tests.support.world import World


def tell(installation, name, *lines):
    with installation.store.writing() as db:
        world = World(db)
        said = [world.say(name, world.dm(name), line) for line in lines]
        return world.gate("Wren", world.dm(name)), said


def texts(index, gate, query):
    return [found.item.text for found in recall(index, gate, query, limit=5, floor=RELEVANCE_FLOOR)]


def test_a_remark_is_recallable_before_any_dream(installation):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit", "I ride a green bicycle")

    assert texts(installation.memory.index, gate, "what are my dogs called?") == ["My dog is called Biscuit"]


@pytest.mark.parametrize(
    ("said", "query"), [("我的猫叫小白今年三岁", "小白"), ("I love the Café Müller", "cafe muller")]
)
def test_words_are_found_without_spaces_or_accents(installation, said, query):
    gate, _ = tell(installation, "Sam", said, "今天天气很好")

    assert texts(installation.memory.index, gate, query) == [said]


def test_a_loaded_mind_catches_up_with_what_was_added_and_erased_elsewhere(installation):
    gate, (dog,) = tell(installation, "Sam", "My dog is called Biscuit")
    assert texts(installation.memory.index, gate, "dog")
    tell(installation, "Sam", "The dog next door barks")
    with installation.store.writing() as db:
        World(db).erase(dog)

    assert texts(installation.memory.index, gate, "dog") == ["The dog next door barks"]


def test_a_dropped_mind_reloads_without_embedding_anything_again(installation, model):
    index = Index(installation.store, installation.memory.index.embedder, QdrantSettings(loaded_minds=1))
    sam, _ = tell(installation, "Sam", "My dog is called Biscuit")
    ana, _ = tell(installation, "Ana", "My dog is called Pepper")

    found = [texts(index, gate, "dog") for gate in (sam, ana, sam)]

    assert found == [["My dog is called Biscuit"], ["My dog is called Pepper"], ["My dog is called Biscuit"]]
    assert sum("Biscuit" in text for text in model.embedded) == 1


def test_another_embedder_makes_its_own_vectors(installation, model):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit")
    installation.memory.index.load(gate.mind.id)
    other = embedder_for(installation.settings.embedder.model_copy(update={"name": "other"}))

    assert texts(Index(installation.store, other, QdrantSettings()), gate, "dog")
    assert sum("Biscuit" in text for text in model.embedded) == 2


def test_a_short_answer_is_found_by_the_question_that_it_answered(installation):
    with installation.store.writing() as db:
        world = World(db)
        dm = world.dm("Sam")
        world.reply(dm, "Which instrument did you learn?", to=world.say("Sam", dm, "I had lessons for years"))
        world.say("Sam", dm, "The oboe")
        world.say("Sam", dm, "Anyway, the kettle is on")
        gate = world.gate("Wren", dm)

    found = texts(installation.memory.index, gate, "What instrument did I learn?")

    assert set(found) == {"The oboe", "Which instrument did you learn?"}


def test_a_question_finds_the_words_of_whoever_it_is_about(installation):
    with installation.store.writing() as db:
        world = World(db)
        cafe = world.group()
        world.say("rb77", cafe, "Hello, I'm Robin")
        for name, town in (("Joanna", "Leeds"), ("rb77", "York"), ("Sam", "Hull"), ("Ben", "Bath")):
            world.tick(days=1)
            world.say(name, cafe, f"My flat is in {town}")
        gate, context = world.gate("Wren", cafe), QueryContext(asker=world.person("Sam").id)

    towns = {"Joanna's": "Leeds", "Joan's": "Leeds", "Johanna's": "Leeds", "Robin's": "York", "my": "Hull"}
    for whose, town in towns.items():
        (best,) = recall(installation.memory.index, gate, f"Where is {whose} flat?", limit=1, context=context)
        assert best.item.text == f"My flat is in {town}"


def test_what_two_people_said_alike_comes_to_mind_once_for_each(installation):
    plan = "booked flights to lisbon leaving friday morning returning sunday night staying near alfama"
    with installation.store.writing() as db:
        world = World(db)
        cafe = world.group()
        for name in ("Ana", "Sam", "Sam"):
            world.tick(days=1)
            world.say(name, cafe, plan)
        world.tick(days=1)
        asked, gate = world.say("Ben", cafe, "who booked flights to lisbon"), world.gate("Wren", cafe)

    found = installation.memory.recall_unprompted(gate, Talk([], [asked], asked.said_at), 10)

    assert sorted(each.item.speaker.name for each in found) == ["Ana", "Sam"]


def test_a_date_in_a_question_picks_out_what_was_said_then(installation):
    with installation.store.writing() as db:
        world = World(db)
        for dish in ("risotto", "dumplings", "goulash"):
            world.say("Sam", world.dm("Sam"), f"I cooked {dish}")
            now = world.now
            world.tick(days=30)
        gate = world.gate("Wren", world.dm("Sam"))

    for when in ["on 31 March", "on 31.03.2026", "on March 31st, 2026", "a month ago"]:
        (best,) = recall(
            installation.memory.index, gate, f"What did I cook {when}?", limit=1, context=QueryContext(now)
        )
        assert best.item.text == "I cooked dumplings"


@given(
    st.text("0123456789 ./-年月", max_size=14), st.sampled_from(["", " May ", "in ", " years ago", "ſept "])
)
def test_nothing_that_looks_like_a_date_is_an_error(figures, word):
    periods, _ = find_periods(f"{word}{figures}{word}", date(2026, 3, 1))

    assert all(period.first <= period.last for period in periods)


def test_any_query_gets_an_ordering(installation):
    gate, _ = tell(installation, "Sam", "My dog is called Biscuit", "👍")

    for query in ("?", "the", "😀", "Sam", "(dog [", "\\1 dog's", "dog " * 25_000):
        found = recall(installation.memory.index, gate, query, limit=5)
        assert len(found) == 2
        assert all(math.isfinite(each.score + each.relevance) for each in found)


def test_what_was_said_before_someone_joined_does_not_draw_out_what_came_after(installation):
    with installation.store.writing() as db:
        world = World(db)
        cafe = world.group()
        world.say("Ana", cafe, "Who is planning the surprise party?")
        world.join("Sam", cafe)
        world.say("Ben", cafe, "That would be me")
        world.say("Sam", world.dm("Sam"), "I ride a green bicycle")
        there, at_home = world.gate("Wren", cafe), world.gate("Wren", world.dm("Sam"))

    assert "That would be me" in texts(installation.memory.index, there, "surprise party")
    assert texts(installation.memory.index, at_home, "surprise party") == []
    unfloored = recall(installation.memory.index, at_home, "surprise party", limit=9)
    assert {each.item.text for each in unfloored} == {"That would be me", "I ride a green bicycle"}
    assert not any(each.answered for each in unfloored)


def test_a_memory_stands_in_for_its_line_unless_the_line_says_more(installation):
    gate, (line,) = tell(installation, "Sam", "My dog is called Biscuit and he chews slippers")
    with installation.store.writing() as db:
        World(db).remember("Wren", World(db).dm("Sam"), "Sam's dog is called Biscuit.", line)

    (found,) = recall(
        installation.memory.index, gate, "What is my dog called?", limit=5, floor=RELEVANCE_FLOOR
    )

    assert (found.item.text, found.sources) == ("Sam's dog is called Biscuit.", (line,))
    assert texts(installation.memory.index, gate, "Who chews slippers?") == [line.text]


def test_a_line_that_says_much_more_than_its_memory_follows_it(installation):
    said = "My dog is called Biscuit, after the tin he slept in when we brought him home from the shelter"
    gate, (line,) = tell(installation, "Sam", said)
    with installation.store.writing() as db:
        memory = World(db).remember("Wren", World(db).dm("Sam"), "Sam's dog is called Biscuit.", line)

    assert texts(installation.memory.index, gate, "What is my dog called?") == [memory.text, said]


def test_an_episode_hides_none_of_the_lines_of_its_scene(installation):
    gate, lines = tell(installation, "Sam", "I am moving house", "Chema helps with moving house for a steak")
    episode = NewMemory(
        MemoryKind.EPISODE, "Chema helps with moving house.", lines, Provenance.WITNESSED, 1, 0.5
    )
    with installation.store.writing() as db:
        remember(db, gate.mind, episode)

    found = texts(installation.memory.index, gate, "Who helps with moving house?")

    assert {episode.text, lines[1].text} <= set(found)


def test_an_old_belief_comes_back_only_as_the_past_of_the_new_one(installation):
    gate, (then, now) = tell(installation, "Sam", "I work at the hospital", "I quit, I'm at a vet's now")
    with installation.store.writing() as db:
        world = World(db)
        old = world.remember("Wren", world.dm("Sam"), "Sam works at the hospital.", then)
        new = world.remember("Wren", world.dm("Sam"), "Sam has a job at a vet's.", now)
        supersede(db, old.id, new.id)

    (found,) = recall(installation.memory.index, gate, "hospital", limit=5, floor=RELEVANCE_FLOOR)

    assert (found.item.id, [each.id for each in found.past]) == (new.id, [old.id])


def know(installation, text, *, significance=0.5, days_ago=0, things=()):
    gate, (line,) = tell(installation, "Sam", "Listen to this")
    said = replace(line, said_at=datetime.now(UTC) - timedelta(days=days_ago))
    impression = NewMemory(MemoryKind.FACT, text, [said], Provenance.TOLD, 0.8, significance, things=things)
    with installation.store.writing() as db:
        remember(db, gate.mind, impression)
    return gate


@pytest.mark.parametrize(("first", "second"), [({"significance": 0.9}, {}), ({}, {"days_ago": 900})])
def test_of_two_like_memories_the_more_significant_or_stronger_comes_first(installation, first, second):
    know(installation, "Sam plays chess.", **first)
    gate = know(installation, "Sam plays golf.", **second)

    assert texts(installation.memory.index, gate, "What do I play?") == [
        "Sam plays chess.",
        "Sam plays golf.",
    ]


def test_a_memory_brings_with_it_those_one_hop_away(installation):
    know(installation, "Sam's sister is Ana.", things=[Thing("Ana")])
    know(installation, "Ana moved to Leeds.", things=[Thing("Ana"), Thing("Leeds")])
    gate = know(installation, "Leeds has a corn exchange.", things=[Thing("Leeds")])

    assert texts(installation.memory.index, gate, "sister") == ["Sam's sister is Ana.", "Ana moved to Leeds."]
    assert similar_memories(installation.memory.index, gate, "corn", limit=1)[0][0].text.startswith(
        "Leeds has"
    )


def test_a_memory_brings_only_a_few_of_many_neighbours_each_further_behind(installation):
    names = ["Ana", "Bo", "Cy", "Di"]
    for name in names:
        for what in ("sings", "swims", "skis"):
            know(installation, f"{name} {what}.", things=[Thing(name)])
    gate = know(installation, "Ana, Bo, Cy and Di came to the party.", things=list(map(Thing, names)))

    first, *brought = recall(installation.memory.index, gate, "party", limit=30, floor=RELEVANCE_FLOOR)

    assert [round(first.score - each.score) for each in brought] == [2, 3, 4, 5, 6, 7, 8, 9]


def test_an_erased_line_leaves_no_word_or_vector_in_the_index(installation):
    gate, (secret, *_) = tell(installation, "Sam", "Zanzibar", "apples", "pears", "plums", "figs")
    index = Index(installation.store, installation.memory.index.embedder, QdrantSettings())
    (its_own,) = np.flatnonzero(index.embedder.embed(["Zanzibar"])[0])
    collections = index._collections._client._client.collections

    def traces():
        with index.holding([gate.mind.id]) as held:
            (contents,), (collection,) = held.values(), collections.values()
            vectors = (contents.vectors, *collection.vectors.values())
            return [len(contents.keywords.holders("zanzibar")) > 0, *(v[:, its_own].any() for v in vectors)]

    assert all(traces())
    with installation.store.writing() as db:
        World(db).erase(secret)
    assert not any(traces())


def test_a_new_message_embeds_only_itself_and_rewrites_only_its_passage(installation, model, monkeypatch):
    gate, _ = tell(installation, "Sam", *(f"remark{n}" for n in range(14)))
    index = Index(installation.store, installation.memory.index.embedder, QdrantSettings())
    index.load(gate.mind.id)
    updates = []
    monkeypatch.setattr(Collections, "update", lambda self, mind, points: updates.append(points))
    with installation.store.writing() as db:
        world = World(db)
        world.tick(minutes=5)
        world.say("Sam", world.dm("Sam"), "one more")
    model.embedded.clear()

    index.load(gate.mind.id)

    assert (model.embedded, sum(len(points.written) for points in updates)) == (["Sam: one more"], 1)


def test_lines_in_view_wait_to_be_indexed_until_one_of_them_scrolls_out(installation, model):
    gate, _ = tell(installation, "Sam", "I ride a green bicycle")
    installation.memory.index.load(gate.mind.id)
    _, (dog, cat) = tell(installation, "Sam", "My dog is called Biscuit", "My cat is called Miso")

    def found(*in_view):
        return [
            each.item.text for each in recall(installation.memory.index, gate, "dog", limit=1, skip=in_view)
        ]

    assert found(dog.id, cat.id) == ["I ride a green bicycle"]
    assert not any("Biscuit" in text for text in model.embedded)
    assert found(cat.id) == [dog.text]
    assert f"Sam: {cat.text}" in model.embedded


def test_a_line_that_is_erased_leaves_the_index_even_while_it_counts_as_in_view(installation):
    gate, (secret, _) = tell(installation, "Sam", "Zanzibar", "apples")
    index = Index(installation.store, installation.memory.index.embedder, QdrantSettings())
    index.load(gate.mind.id)
    with installation.store.writing() as db:
        World(db).erase(secret)

    with index.holding([gate.mind.id], unneeded=[secret.id]) as held:
        assert not len(held[gate.mind.id].keywords.holders("zanzibar"))


@given(st.permutations(range(9)), st.sets(st.integers(0, 8), max_size=8))
def test_contents_built_in_any_order_match_those_loaded_at_once(order, erased):
    start, vectors = datetime(2026, 3, 1, tzinfo=UTC), dict(enumerate(np.eye(9, dtype=np.float32), start=1))
    lines = {
        n: Message(n, 1, 1, 1, 1 + n // 7, Speaker("Sam"), "word", start + timedelta(n), None, None, None)
        for n in vectors
    }
    left = {n: line for n, line in lines.items() if n - 1 not in erased}
    stepwise, at_once, points = Contents(), Contents(), {}
    for changed, present in [
        *((n + 1, {n + 1: lines[n + 1]}) for n in order),
        *((n + 1, {}) for n in erased),
    ]:
        update = stepwise.update([changed], present, vectors)
        points = {n: vector for n, vector in points.items() if n not in update.dropped} | update.written

    def thread(contents):
        return {
            n: contents.columns["id"][contents.columns["after"][row]] for n, row in contents.row_of.items()
        }

    np.testing.assert_equal(points, at_once.update(list(lines), left, vectors).written)
    assert thread(stepwise) == thread(at_once)


def test_the_floor_holds_for_an_embedder_that_finds_everything_alike(installation):
    class Agreeable:
        name = "agreeable"

        def embed(self, texts):
            rows = np.array([[*bag_of_words(text), 0] for text in texts], np.float32)
            rows /= 2 * np.linalg.norm(rows, axis=1, keepdims=True)
            rows[:, -1] = 0.75**0.5
            return rows

    gate, _ = tell(installation, "Sam", "My dog is called Biscuit", "I ride a green bicycle")
    index = Index(installation.store, Agreeable(), QdrantSettings())

    assert texts(index, gate, "dog") == ["My dog is called Biscuit"]
    assert texts(index, gate, "volcano") == []


def test_reindexing_embeds_every_mind_with_the_new_embedder_and_shows_progress(dreamkin, model, configure):
    dreamkin("chat --user Sam", *(f"remark{n}" for n in range(5)))
    configure(embedder__name="other")
    model.embedded.clear()

    outcome = dreamkin("reindex")

    assert (outcome.out, len(model.embedded)) == ("Indexed 1 mind with other (endpoint).\n", 10)
    assert "10 of 10" in outcome.err
