"""The commands that shape memory, as a person types them.

`/1` presses the first button of the last answer.
"""

import json

import pytest

from tests.support.sleeper import advising, finding
from tests.support.stored import everything_stored

DM = "chat --user Sam"
DOG = "My dog is called Biscuit"


@pytest.fixture
def stored(store):
    def read():
        with store.reading() as db:
            return everything_stored(db)

    return read


def test_a_topic_is_forgotten_everywhere_but_only_after_a_preview_is_confirmed(dreamkin, stored):
    dreamkin(DM, DOG, "My cat is called Pepper")
    dreamkin("dream")

    preview = dreamkin(DM, "/forget biscuit", "/2").out
    assert "Sam has a dog named Biscuit." in preview
    assert "2 messages, 2 memories" in preview
    assert "Biscuit" in stored()

    dreamkin(DM, "/forget biscuit", "/1")
    dreamkin("dream")
    assert "Biscuit" not in stored()
    assert "Sam has a cat named Pepper." in stored()

    dreamkin(DM, "/forget everything", "/1")
    assert "Pepper" not in stored()


def test_a_memory_can_be_explained_pinned_corrected_and_forgotten(dreamkin, stored):
    dreamkin(DM, DOG)
    dreamkin("dream")
    assert "Kept: “Sam has a dog named Biscuit.”" in dreamkin(DM, "/dreams").out

    out = dreamkin(DM, "/memory Sam", "/1", "/1", "/2 Sam has a dog named Bisquick.").out

    assert "Told by Sam; confidence 80%" in out
    assert f"“{DOG}”" in out
    assert "Before that:\n• Sam has a dog named Biscuit." in out
    assert "pinned" in dreamkin(DM, "/memory").out.splitlines()[1]
    assert "To be believed again" in dreamkin(DM, "/memory", "/1", "/5", "/1").out
    assert "Bisquick" not in stored()


def test_nothing_of_a_reply_that_was_retried_or_undone_is_remembered(dreamkin, model, stored):
    replies = iter(["I adore liquorice.", "How lovely.", "Oh no."])
    model.reply = lambda asked: next(replies)

    out = dreamkin(DM, DOG, "/retry", "I have lupus", "/undo").out
    dreamkin("dream")

    assert "How lovely." in out
    assert "How lovely." in model.prompts("dream")[0]
    assert not any(word in stored() + model.prompts("dream")[0] for word in ("liquorice", "lupus", "Oh no"))


def test_a_lesson_is_recalled_when_it_applies_and_given_three_times_is_a_rule(dreamkin, model, configure):
    configure(reply__window=4)
    filler = ("a", "b", "c")
    dreamkin(DM, "I burnt the risotto", "/feedback reject Don't give cooking advice", *filler)
    dreamkin("dream")
    dreamkin(DM, "Nice weather", "Cooking again tonight")
    assert ["You were taught" in prompt for prompt in model.prompts()[-2:]] == [False, True]

    out = dreamkin(
        DM, "/feedback No cooking advice please", "/feedback stop giving cooking advice", "Rain"
    ).out

    assert "is a standing rule" in out
    assert "Don't give cooking advice" in model.asked[-1].body["messages"][0]["content"] + model.prompts()[-1]
    assert "keep to these" in model.prompts()[-1]
    dreamkin(DM, "/rules", "/1", "/1", "Snow")
    assert "cooking advice" not in model.prompts()[-1]


def test_a_rewritten_reply_replaces_the_old_one_and_a_kept_one_becomes_a_memory(dreamkin, model, stored):
    model.reply = lambda asked: "Cheer up, buttercup."

    out = dreamkin(DM, "Bad day", "/feedback", "/3 That sounds hard.", "/feedback keep", "/memory").out

    assert "buttercup" not in stored()
    assert "was told that it was right: “That sounds hard.”" in out


def test_a_curated_character_keeps_only_what_is_chosen(dreamkin, model, home):
    home.characters.mkdir(parents=True, exist_ok=True)
    (home.characters / "ivy.toml").write_text('name = "Ivy"\nessence = "Calm."\ncurated = true\n')
    dreamkin(f"{DM} --character Ivy", DOG, "/remember I take my tea black")
    dreamkin("dream")

    listed = dreamkin(f"{DM} --character Ivy", "/memory").out

    assert model.prompts("dream") == []
    assert "I take my tea black" in listed
    assert "Biscuit" not in listed


def test_the_portrait_a_due_goal_and_an_open_conflict_reach_the_prompt_and_why(dreamkin, model):
    claims = {
        "My exam is tomorrow": {"goal": "Sam has an exam tomorrow."},
        "I grow tomatoes": "Sam grows tomatoes.",
        "I was born in 1990": "Sam was born in 1990.",
        "born in 1991, me": "Sam was born in 1991.",
    }
    model.dream, model.Reconciliation = finding(claims), advising("conflicts", "1991", "1990")
    model.Reflection = lambda asked: json.dumps({"portrait": "Sam is keen on tomatoes.", "insights": []})
    dreamkin(DM, *claims)
    dreamkin("dream")

    out = dreamkin(DM, "hello", "/why", "/dreams").out

    prompt = model.prompts()[-1]
    assert all(
        words in prompt for words in ("keen on tomatoes", "Due tomorrow", "(from Sam, ", "ask which is right")
    )
    assert all(words in out for words in ("keen on tomatoes", "has an exam on", ", due on ", "Unsettled"))
    dreamkin(DM, "hm", "so", "well")
    assert "keen on tomatoes" in model.prompts()[-1]
    assert "ask which is right" not in model.prompts()[-1]


NEWS = "I have a kitten called Miso, and my sister is pregnant"


def dream_of_the_news(dreamkin, model):
    facts = ["Sam has a kitten called Miso.", "Sam's sister is pregnant.", "Sam has a sister."]
    told = "Sam told me of the kitten, and that their sister is pregnant."
    proposal = {
        "facts": [{"line": 1, "quote": NEWS, "fact": fact, "significance": 2} for fact in facts],
        "episodes": [{"scene": 1, "witness": "Wren", "episode": told, "gist": "news", "significance": 5}],
    }
    portrait = "Sam adores a kitten, and has a pregnant sister."
    model.dream = lambda asked: json.dumps(proposal)
    model.Reflection = lambda asked: json.dumps({"portrait": portrait, "insights": []})
    dreamkin(DM, NEWS)
    dreamkin("dream")


def test_the_first_thing_offered_to_share_says_one_thing_and_the_portrait_is_never_offered(dreamkin, model):
    dream_of_the_news(dreamkin, model)

    offer = dreamkin("chat --group cafe --user Sam", "Hello", "/share kitten").out

    assert "1. With Wren: “Sam has a kitten called Miso.”" in offer
    assert "Sam told me of the kitten" in offer
    assert "adores" not in offer


def test_a_preview_names_the_other_memories_that_go_with_a_message(dreamkin, model):
    dream_of_the_news(dreamkin, model)

    preview = dreamkin(DM, "/forget Miso").out

    assert "Sam has a sister." in preview.partition("go too:")[2]


def test_what_is_shared_is_listed_in_its_own_words(dreamkin):
    dreamkin(DM, DOG)

    listed = dreamkin("chat --group cafe --user Sam", "Hello", "/share", "/1", "/share").out

    assert f"Shared already: “{DOG}”" in listed


def test_a_search_sets_apart_what_has_none_of_its_words(dreamkin, model):
    model.reply = lambda asked: "How was the root canal?" if "dentist" in asked.last else "Mm-hm."
    dreamkin(DM, "back from the dentist", "when do i fly again")

    worded, _, related = dreamkin(DM, "/memory root canal").out.partition("Perhaps related:")

    assert "How was the root canal?" in worded
    assert "when do i fly again" in related
    assert "when do i fly again" not in worded
