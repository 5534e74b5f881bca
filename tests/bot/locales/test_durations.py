from datetime import timedelta

import pytest

from dreamkin_bot.locales.catalogue import LANGUAGES, using_locale
from dreamkin_bot.locales.durations import read_duration, spell_duration

MINUTES = {
    120: "2h|for 2 hours|2 hrs|2ч|на 2 часа|2 horas|2 heures|für 2 Stunden|2 Std.|2時間|２時間|2小时|2个小时",
    90: "90|90m|90 mins|1h30|1.5h|1,5 часа|1 hora y 30 minutos|1時間30分|90分钟|90 мин",
    60: "час|1 hr",
    1440: "1d|сутки|1 día|1 dia|1 jour|1 Tag|1日|1天",
    10080: "1w|на неделю|1 semana|1週間",
    0: "0",
}


@pytest.mark.parametrize("minutes", MINUTES)
def test_a_length_of_time_is_read_in_any_language(minutes):
    typed = MINUTES[minutes].split("|")

    assert {each: read_duration(each) for each in typed} == dict.fromkeys(typed, timedelta(minutes=minutes))


@pytest.mark.parametrize(
    "typed", ["", ".", "soon", "-2h", "2 months", "2時間半", "2 h h", "123456", "1h " * 99]
)
def test_what_is_no_length_of_time_is_not_guessed_at(typed):
    assert read_duration(typed) is None


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_length_is_read_as_it_is_shown(language):
    span = timedelta(days=2, hours=5, minutes=1)

    with using_locale(language):
        assert read_duration(spell_duration(span)) == span
