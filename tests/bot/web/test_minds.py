"""Seeing and shaping a mind, over plain HTTP."""

import pytest

from dreamkin_bot.web.studio.context import matcher
from tests.support.sleeper import Sleeper, finding
from tests.support.stored import everything_stored


async def test_memories_are_searched_filtered_and_followed_to_their_sources(studio, life):
    path = f"{life.path}/memories"
    assert "Sam’s DMs private 11 memories" in await studio.read("/minds", q="wren sam")
    assert "Book club" not in await studio.read("/minds", q="wren sam")

    latest = await studio.read(path)
    assert "told by Sam" in latest
    assert "confidence 80%" in latest
    assert "It replaced Sam lives in Leeds" in latest
    assert "lighthouses" not in latest
    by_words = await studio.read(path, q="BEAN runner")
    assert ("Okafor" in by_words, "hoover" in by_words) == (True, False)
    assert "Was he proud?" in await studio.read(path, q="who was proud?", by="meaning")
    assert "no longer believed" in await studio.read(path, standing="replaced")
    assert "Nothing matches" in await studio.read(path, kind="goal")
    assert "Nothing matches" in await studio.read(path, q="%")

    assert "Where it came from Sam" in await studio.read(f"{path}/{life.memories[2].id}")
    assert "All those first hellos" in await studio.read(f"{life.path}/messages/{life.said[2].id}")
    assert "Was he proud" in await studio.read(f"{life.path}/conversations", q="PROUD")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cities happy", "Happiness in the CITY"),
        ("dying", "They die"),
        ("cafe zoe", "Zoë’s café"),
        ("猫", "我的猫很好"),
    ],
)
def test_a_search_by_words_sees_past_order_case_accents_and_endings(query, text):
    assert matcher(query)(text)
    assert not matcher(f"{query} walrus")(text)


async def test_a_memory_is_reworded_pinned_and_erased_after_a_preview(studio, life, installation):
    path = f"{life.path}/memories/{life.memories[2].id}"
    refused = await studio.submit(f"{path}/edit", 400, text="x" * 1001)
    assert "longer than 1,000" in refused
    assert "x" * 1001 in refused
    assert "It replaced Sam's sister" in await studio.submit(
        f"{path}/edit", text="Ana is a nurse.", how="changed"
    )
    assert "replaced already" in await studio.submit(f"{path}/edit", 400, text="Ana is a vet.")

    path = f"{life.path}/memories/{life.memories[-1].id}"
    assert "never fades" in await studio.submit(f"{path}/pin", on=True)
    preview = await studio.read(f"{path}/erase")
    assert "We have moved to York" in preview
    assert "To be believed again Sam lives in Leeds" in preview
    assert "Erased 2 messages" in await studio.submit(f"{path}/erase")
    with installation.store.reading() as db:
        assert "two streets" not in everything_stored(db)


async def test_a_contradiction_waits_until_it_is_settled(studio, life):
    friday, saturday = life.memories[8].id, life.memories[9].id
    assert "1 contradiction is open" in await studio.read(f"{life.path}/memories")
    assert "on a Saturday" in await studio.read(f"{life.path}/contradictions")

    settle = f"{life.path}/contradictions/settle"
    assert "Nothing clashes" in await studio.submit(settle, winner=friday, loser=saturday)
    assert "settled already" in await studio.submit(settle, 400, winner=saturday, loser=friday)
    assert "never true" in await studio.read(f"{life.path}/memories/{saturday}")


async def test_the_author_shares_from_their_own_dms_and_nobody_elses(studio, life, installation):
    share, club = f"{life.path}/memories/{life.memories[1].id}/share", life.club
    await studio.submit(share, group=club.mind.id, on=True)
    assert "hoover" in await studio.read(f"{club.path}/memories")
    await studio.submit(share, group=club.mind.id, on=False)
    assert "hoover" not in await studio.read(f"{club.path}/memories")

    another = installation.settings.studio.model_copy(update={"author": "Ana"})
    installation.settings = installation.settings.model_copy(update={"studio": another})
    assert "Only the person whose DMs" in await studio.submit(share, 400, group=club.mind.id, on=True)


async def test_the_graph_is_drawn_and_told_and_leads_from_one_name_to_another(studio, life):
    whole = await studio.read(f"{life.path}/graph")
    assert "Ana is the sister of Sam Why?" in whole
    assert "Leeds" not in whole
    assert "lighthouse" not in whole
    way = await studio.read(f"{life.path}/graph", name="ana", to="Biscuit")
    assert way.index("Ana rings Sam") < way.index("dog named Biscuit")
    assert "knows nothing called Zed" in await studio.read(f"{life.path}/graph", name="Zed")


async def test_growth_shows_its_evidence_and_a_turning_point_is_accepted_or_rejected(studio, life):
    path = f"{life.path}/growth"
    page = await studio.read(path)
    for told in ("Warmth 78 → 88", "2 of 3 scenes", "speaking through a-newer-model", "mostly bindweed"):
        assert told in page
    assert "Turning points to decide" in page

    rejected = await studio.submit(path, action="undo", change=life.turning.id)
    assert "Turning points to decide" not in rejected
    assert "temperament undone" in rejected
    assert "temperament held" in await studio.submit(path, action="keep", change=life.turning.id)
    assert "Growth is frozen" in await studio.submit(path, action="freeze")
    assert "no such change" in await studio.submit(path, 400, action="undo")


async def test_each_dream_tells_what_it_kept_merged_and_doubted(studio, installation, model):
    sam, dog = Sleeper(installation), "My dog is called Biscuit"
    model.dream = finding({dog: "Sam has a dog named Biscuit.", "I like tea": "Sam likes tea from Assam."})
    sam.says(dog, "I like tea")
    await sam.dreams()
    sam.says(dog)
    await sam.dreams()

    page = await studio.read("/minds/1/dreams")
    second, first = page.split("March 2026")[-2:]

    assert "kept 1 merged 0" in first
    assert "Kept Sam has a dog named Biscuit" in first
    assert "Merged Sam has a dog named Biscuit" in second
    assert "Sam likes tea from Assam." in page
    assert "A name, number or detail is not as it was said" in page


async def test_any_reply_is_explained(studio, life):
    assert "1 lookup" in await studio.read(f"{life.path}/replies")
    why = await studio.read(f"{life.path}/replies/{life.replies[7].id}")
    assert "Recalled and looked up Sam's sister Ana" in why
    assert "could see Sam" in why
    assert "Used look_up. What it asked is no longer kept. Review A draft was rejected" in why
    await studio.read(f"{life.path}/replies/{life.said[7].id}", 404)


async def test_a_preview_names_the_belief_that_returns_and_the_trait_that_goes(studio, life):
    preview = await studio.read(f"{life.path}/messages/{life.said[-1].id}/erase")

    assert "To be believed again Sam lives in Leeds" in preview
    assert "A trait that Wren grew: You have learned to wait" in preview


async def test_history_stays_true_and_a_stale_page_changes_nothing(studio, life):
    friday, saturday = life.memories[8], life.memories[9]
    dreams = await studio.read(f"{life.path}/dreams")
    await studio.submit(
        f"{life.path}/contradictions/settle", winner=saturday.id, loser=friday.id, how="changed"
    )
    assert (await studio.read(f"{life.path}/dreams")).count("on a Friday") == dreams.count("on a Friday")

    assert "replaced" in await studio.submit(f"{life.path}/memories/{friday.id}/pin", 400, on=True)
    path = f"{life.path}/memories/{saturday.id}"
    await studio.submit(f"{path}/edit", text="The concert is on Saturday night.", revision=saturday.revision)
    assert "changed since" in await studio.submit(f"{path}/pin", 400, on=True, revision=saturday.revision)


@pytest.mark.parametrize("query", ["PROUD", "rou", "he prou", "was he"])
async def test_an_old_line_is_found_by_words_or_their_parts(studio, life, monkeypatch, query):
    monkeypatch.setattr("dreamkin_memory.memories.browsing._LATEST_LINES", 0)

    assert "Was he proud" in await studio.read(f"{life.path}/conversations", q=query)


async def test_the_graph_finds_a_name_by_a_part_of_it(studio, life):
    assert "Mr Okafor, on the next plot" in await studio.read(f"{life.path}/graph", name="okaf")
    assert "Which do you mean? the " in await studio.read(f"{life.path}/graph", name="the")
