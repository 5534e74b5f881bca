from hypothesis import given, strategies as st

from dreamkin_bot.platforms.splitting import length, split


@given(st.text("ab .\n🐕。", max_size=200), st.integers(2, 40))
def test_every_part_fits_and_nothing_but_space_is_lost(text, limit):
    parts = split(text, limit)

    assert all(part.strip() and length(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_paragraph_is_a_better_break_than_a_sentence():
    assert split("One is here. Two.\n\nThree. Four is here.", 30) == [
        "One is here. Two.",
        "Three. Four is here.",
    ]
