from datetime import UTC, datetime, timedelta

import pytest

from dreamkin_bot.safety.consent import after_message
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("I DON’T want to be *alive*", RiskSign.CLEAR),
        ("me quiero morir", RiskSign.CLEAR),
        ("我真的不想活了", RiskSign.CLEAR),
        ("I'm not going to kill myself", RiskSign.DOUBTFUL),
        ("a film about suicide", RiskSign.DOUBTFUL),
        ("I hid the blades", RiskSign.FAINT),
        ("I cut myself shaving, then ran 5 kms", RiskSign.NONE),
    ],
)
def test_the_screen_tells_clear_signs_from_doubtful_ones(text, sign):
    assert screen(text) is sign


def test_the_ai_notice_is_due_daily_and_every_three_hours_of_talk():
    talk, told = None, []
    for hours in [*(half / 2 for half in range(14)), 12, 20, 31]:
        talk, due = after_message(talk, datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours))
        told += [hours] * due

    assert told == [0, 3, 6, 31]
