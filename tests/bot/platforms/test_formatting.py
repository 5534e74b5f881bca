import re

import pytest
from hypothesis import given, strategies as st

from dreamkin_bot.platforms.splitting import length, split
from dreamkin_bot.platforms.telegram import formatting


def styled(markdown):
    text, entities = formatting.format_text(markdown)
    units = text.encode("utf-16-le")
    return text, [
        (e.type, units[2 * e.offset : 2 * (e.offset + e.length)].decode("utf-16-le")) for e in entities
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a\n---\nb",
        "a lone _ and a lone *",
        "2*3*4",
        "2 * 3 * 4",
        "snake_case_name",
        "<smiles> $5 & $6",
        "# 1. - x",
        "https://example.org/_a_/b",
        "me@example.org",
        "__init__.py",
    ],
)
def test_what_is_not_formatting_is_delivered_as_written(text):
    assert styled(text) == (text, [])


def test_formatting_becomes_entities_counted_in_utf_16():
    text, entities = styled(
        "🐕 **very *good* dog** `x*y*z` ~~cat~~ ||end|| [map](https://example.org)\n```py\nx = 1\n```"
    )

    assert text == "🐕 very good dog x*y*z cat end map\nx = 1"
    assert entities == [
        ("bold", "very good dog"),
        ("italic", "good"),
        ("code", "x*y*z"),
        ("strikethrough", "cat"),
        ("spoiler", "end"),
        ("text_link", "map"),
        ("pre", "x = 1"),
    ]


def test_a_mention_on_telegram_pings_nobody():
    assert styled("hi @sam_jones and `@ana_x`")[1] == [("code", "@ana_x"), ("code", "@sam_jones")]


def test_no_telegram_message_has_more_than_a_hundred_entities():
    parts = [
        formatting.format_text(part) for part in formatting.split(" ".join(f"**w{n}**" for n in range(350)))
    ]

    assert max(len(entities) for _, entities in parts) <= 100
    assert sum(len(entities) for _, entities in parts) == 350


@pytest.mark.parametrize("size", [2500, 5000, 12_000])
def test_a_long_code_block_is_closed_and_opened_again_in_each_part(size):
    code = [f"    line_{n} = {n} * 2" for n in range(size // 22)]

    parts = split("Here:\n```python\n" + "\n".join(code) + "\n```\nDone.", 2000)

    assert all(length(part) <= 2000 and part.count("```") in (0, 2) for part in parts)
    assert "\n".join(re.findall(r"```python\n(.*?)\n```", "\n".join(parts), re.DOTALL)) == "\n".join(code)
    assert parts[-1].endswith("Done.")


def test_a_code_block_that_fits_a_message_is_not_cut():
    block = "```\n" + "x = 1\n" * 200 + "```"

    assert split("word " * 300 + "\n" + block, 2000)[1] == block


def test_long_emphasis_carries_over_the_cut():
    parts = split("*" + " ".join(["sighs"] * 30) + "*", 100)

    assert len(parts) == 2
    assert all(re.fullmatch(r"\*sighs( sighs)*\*", part) for part in parts)


@given(
    st.lists(
        st.sampled_from(["a", "🐕", " ", "\n", "*", "**", "_", "`", "```\n", "||", "@abc", "[x](http://y)"]),
        max_size=150,
    ),
    st.integers(2, 60),
)
def test_any_jumble_of_marks_is_split_to_fit_with_no_letter_lost(pieces, limit):
    text = "".join(pieces)

    parts = split(text, limit)

    assert all(length(part) <= limit for part in parts)
    assert [c for c in "".join(parts) if c in "a🐕"] == [c for c in text if c in "a🐕"]
    assert all(formatting.format_text(part)[0].strip() for part in parts)
