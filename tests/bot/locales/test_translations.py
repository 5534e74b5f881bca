import pytest

from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.locales.catalogue import TRANSLATED, in_locale, ngettext, using_locale
from scripts import translations


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_text_is_translated_with_its_own_placeholders(language):
    assert translations.faults(language) == {}, "scripts/translations.py lists these, and merges them in."


@pytest.mark.parametrize("language", TRANSLATED)
def test_descriptions_fit_discord_s_limit_and_every_number_finds_its_form(language):
    described = [part.description for command in SIGNATURES for part in (command, *command.options)]

    assert [text for each in described if len(text := in_locale(language, each)) > 100] == []
    with using_locale(language):
        counts = [ngettext("{n} memory", "{n} memories", n) for n in (0, 1, 2, 5, 21, 1_000_000)]
    assert [each for each in counts if "memor" in each] == []


def test_merging_keeps_what_is_sound_and_leaves_a_wrong_placeholder_missing(tmp_path, capsys):
    (tmp_path / "messages.pot").write_text('msgid "Hi {name}"\nmsgstr ""\n\nmsgid "See\\n/help"\nmsgstr ""\n')
    translations.missing(tmp_path)
    (english := tmp_path / "english.txt").write_text(capsys.readouterr().out)
    (ours := tmp_path / "ours.txt").write_text("[de]\n1 Hallo {nmae}\n2 Siehe\\n/help\n[es]\n2 Mira /ayuda\n")

    with pytest.raises(SystemExit, match=r"(?s)\[de\] 1: .*\{name\}.*\[es\] 2: .*/help"):
        translations.merge(english, ours, tmp_path)

    assert translations.read("de.po", tmp_path) == {("See\n/help",): ("Siehe\n/help",)}
    assert translations.faults("de", tmp_path) == {("Hi {name}",): "it is missing"}
