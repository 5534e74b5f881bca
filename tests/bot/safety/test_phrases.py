from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dreamkin_bot.chat.reminder_requests import requested_time
from dreamkin_bot.safety.consent import go_on
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen

OSLO = ZoneInfo("Europe/Oslo")
WEDNESDAY = datetime(2026, 10, 21, 14, 0, tzinfo=OSLO)  # the clocks go back on Sunday


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Remind me on Friday at 9", "10-23 09:00"),
        ("remind me tomorrow at 3 to book Friday's table", "10-22 15:00"),
        ("Remind me to call Mum at 6:30pm", "10-21 18:30"),
        ("remind me at 9", "10-21 21:00"),
        ("remind me Wednesday at 9", "10-28 09:00"),
        ("remind me in half an hour", "10-21 14:30"),
        ("remind me in 2 weeks", "11-04 09:00"),
        ("On Nov 3rd at 07:15, remind me about the bins", "11-03 07:15"),
        ("remind me tonight at 8", "10-21 20:00"),
        ("remind me what we did on Friday", None),
        ("don't remind me tomorrow", None),
        ("remind me on 03/04 at 9", None),
        ("remind me every Friday", None),
        ("remind me on 31 June", None),
        ("you remind me of Friday", None),
    ],
)
def test_a_request_for_a_reminder_is_read_on_the_persons_clock(text, due):
    moment = requested_time(text, WEDNESDAY)

    assert (moment and f"{moment.astimezone(OSLO):%m-%d %H:%M}") == due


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
        talk, due = go_on(talk, datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours))
        told += [hours] * due

    assert told == [0, 3, 6, 31]
