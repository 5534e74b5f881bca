from datetime import date

from dreamkin_bot.locales import catalogue
from dreamkin_bot.locales.catalogue import _, all_of, long_date, ngettext, using_locale

RUSSIAN = """
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);\\n"

msgid "{n} message"
msgid_plural "{n} messages"
msgstr[0] "{n} сообщение"
msgstr[1] "{n} сообщения"
msgstr[2] "{n} сообщений"
"""


def test_plurals_lists_and_dates_follow_the_locale_and_english_fills_the_gaps(tmp_path, monkeypatch):
    (tmp_path / "ru.po").write_text(RUSSIAN, encoding="utf-8")
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)

    with using_locale("ru_RU"):
        counts = [ngettext("{n} message", "{n} messages", n) for n in (1, 3, 11)]
        assert all_of(counts) == "1 сообщение, 3 сообщения и 11 сообщений"
        assert long_date(date(2026, 2, 3)).startswith("3 февраля 2026")
        assert _("Hello, {name}.", name="Sam") == "Hello, Sam."
    assert ngettext("{n} message", "{n} messages", 1200) == "1,200 messages"


def test_braces_in_what_a_person_typed_stay_as_they_are():
    assert _("Kept: {text}", text="{n} {0} {text.__class__}") == "Kept: {n} {0} {text.__class__}"


def test_a_value_that_ends_in_a_full_stop_is_not_given_a_second():
    with using_locale("ru"):
        assert _("Then: {day}. Or {day}, too.", day=long_date(date(2026, 12, 31))).count(".") == 3
    assert ngettext("{n} by {name}.", "{n} by {name}.", 2, name="Sam Jr.") == "2 by Sam Jr."
    assert _("By {name}.", name="Sam") == "By Sam."
