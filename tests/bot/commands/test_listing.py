import pytest

from dreamkin_bot.commands.listing import label_of, one_line


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Sam likes\ntea […] and jazz.", "Sam likes tea […] and jazz."),
        (
            "Sam would rather hear what Wren thinks than be asked how they feel.",
            "Sam would rather hear what […] they feel.",
        ),
        ("猫" * 20, "猫" * 7 + " […] " + "猫" * 3),
    ],
)
def test_a_long_text_is_shortened_between_its_words(text, shown):
    assert one_line(text, 12) == shown


def test_a_button_s_label_is_cut_at_its_end():
    assert label_of("Серафина: у Сэма есть кот по имени Барсик") == "Серафина: у Сэма есть кот по…"
    assert label_of("кот\nБарсик") == "кот Барсик"
