from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import given, strategies as st

from dreamkin_personality.character.dice import opens_like_dice, roll, split_formula
from dreamkin_personality.character.macros import expand, unknown_macros


def filled(text, seed=0):
    return expand(text, "Ivy", "Sam", seed=seed, now=datetime(2026, 3, 2, 9, 30, tzinfo=UTC))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{roll:1d1+4}} {{roll::2d1 - 1}} {{roll 1}}", "5 1 1"),
        ("{{WeekDay}}, {{isodate}} {{time_UTC+2}}", "Monday, 2026-03-02 11:30"),
        ("a{{#if {{? 1=2}}}}b{{/if}}c", "ac"),
        ("{{if user}}{{if !persona}}x{{else}}y{{/if}}{{else}}z{{/if}}", "x"),
        ("{{if::1::yes}}{{if::off::no}}", "yes"),
        ("{{setvar::hp::9}}{{addvar::hp::3}}{{incvar::hp}} {{getvar::hp}}", "13 13"),
        ("{{.who = {{user}}}}{{if .who}}{{.who}}{{/if}} {{$mood ?? calm}}", "Sam calm"),
        ("{{setvar tale}} long ago {{/setvar}}{{.tale}}", "long ago"),
        ("{{if 0}}{{setvar::a::1}}{{/if}}{{hasvar::a}}", "false"),
        ("a\n{{trim}}\nb{{// {{user}} }}{{//}} gone {{///}}", "ab"),
        ("{{pick:a\\,b}} {{reverse:<user>}}", "a,b maS"),
        ('{"a": {"b": 1}} {{open', '{"a": {"b": 1}} {{open'),
    ],
)
def test_macros_are_filled(text, expected):
    assert filled(text) == expected


def test_a_choice_may_hold_another():
    assert {filled("{{random::Tea?::{{random::Cake?::Jam?}}}}", seed) for seed in range(40)} == {
        "Tea?",
        "Cake?",
        "Jam?",
    }


def test_unknown_macros_are_left_out_and_named_however_deep():
    text = "{{if user}}a{{random::{{idle_duration}}}}{{/if}}"

    assert (filled(text), unknown_macros(text)) == ("a", {"idle_duration"})


def test_macros_cannot_blow_a_text_up_or_nest_without_end():
    assert len(filled("{{.a=xx}}" + "{{.a={{.a}}{{.a}}}}" * 60 + "{{.a}}" * 50)) < 110_000
    assert "x" not in filled("{{if 1}}" * 2000 + "x" + "{{/if}}" * 2000)
    assert "x" in filled("{{reverse:" * 2000 + "x" + "}}" * 2000)


@given(
    st.lists(
        st.sampled_from(
            [
                "{{",
                "}}",
                "{",
                "::",
                ",",
                "if ",
                "/if",
                "else",
                "random",
                "setvar",
                "roll",
                "?",
                ".a",
                "=",
                "!",
                "1",
                "/",
            ]
        ),
        max_size=25,
    )
)
def test_any_text_can_be_filled(pieces):
    assert len(filled("".join(pieces))) <= 10 * len("".join(pieces))


@pytest.mark.parametrize(
    ("dice", "total"),
    [("3D1 + 2", 5), ("4d1kh3", 3), ("101d6", None), ("d0", None), ("5+5", None), ("d6 or so", None)],
)
def test_dice_are_read_as_people_write_them(dice, total):
    rolled = roll(dice, Random(1))

    assert (rolled and rolled.total) == total


@pytest.mark.parametrize("dice", ["2к6+1", "2Д6+1", "2W6+1", "２ｄ６＋１"])
def test_dice_are_read_in_other_languages_letters_and_their_purpose_is_kept_as_typed(dice):
    assert split_formula(f"{dice} кто walks！") == ("2d6+1", "кто walks！")


def test_dice_that_cannot_be_read_are_told_from_a_purpose():
    assert all(map(opens_like_dice, ["2k6", "2к6х", "２ｄ６ｘ"]))
    assert not any(map(opens_like_dice, ["на ловкость", "第3の扉", "walk"]))


def test_advantage_rolls_a_second_d20():
    typed = ["1d20+3 adv to hit", "d20 with disadvantage", "d20 advance", "2d6 adv"]

    assert list(map(split_formula, typed)) == [
        ("2d20kh1+3", "to hit"),
        ("2d20kl1", ""),
        ("d20", "advance"),
        ("2d6", "adv"),
    ]
