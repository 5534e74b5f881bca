"""What is at hand without being recalled, and how much room a prompt has."""

import pytest

from dreamkin_bot.chat.reply.window import budget_for
from dreamkin_bot.config.settings import Settings
from dreamkin_memory import Profile
from tests.support.sleeper import finding, judging

TOLD = {
    "cant have sesame btw": {"fact": "Sam is allergic to sesame.", "about": "Sam", "vital": True},
    "me and rafa split": {"fact": "Sam and Rafa have split up.", "about": "Sam", "core": True},
    "had soup": "Sam had soup.",
}


@pytest.fixture
def told(dreamkin, model):
    model.dream, model.SecondLook = finding(TOLD), judging({})

    def tell(where):
        dreamkin(f"chat {where}", *TOLD, "/new")
        dreamkin("dream")

    return tell


def system_message(model):
    return next(each for each in reversed(model.asked) if each.purpose == "reply").body["messages"][0][
        "content"
    ]


def test_core_memories_open_every_prompt_and_outlive_the_erasure_of_something_else(dreamkin, model, told):
    told("--user Sam")

    dreamkin("chat --user Sam", "hey")
    assert [word in system_message(model) for word in ("sesame", "Rafa", "Sam had soup")] == [
        True,
        True,
        False,
    ]

    dreamkin("chat --user Sam", "/forget rafa", "/1", "hey")
    assert [word in system_message(model) for word in ("sesame", "Rafa")] == [True, False]


def test_in_a_group_health_is_at_hand_only_for_whoever_is_answered(dreamkin, model, told):
    told("--group cafe --user Sam")
    told_of = "Sam is allergic to sesame."

    dreamkin("chat --group cafe --user Ana", "hey")
    dreamkin("chat --group cafe --user Sam", "hey")

    assert [told_of in prompt for prompt in model.prompts()[-2:]] == [False, True]


def test_a_group_borrows_no_core_memory_from_a_dm(dreamkin, model, told):
    told("--user Sam")

    dreamkin("chat --group cafe --user Sam", "hey")

    assert "sesame" not in model.prompts()[-1]


def test_budgets_follow_the_context_and_a_limit_that_is_set_holds():
    def whole(profile, **reply):
        return budget_for(Settings(reply=reply), profile).prompt

    assert whole(Profile(context=200_000)) == 12_000
    assert whole(Profile(context=4096)) < 3200
    assert whole(Profile(in_process=True)) == 3400
    assert whole(Profile(), prompt_tokens=2000) == 2000
    assert budget_for(Settings(reply={"window": 6}), Profile()).recent_count == 6
