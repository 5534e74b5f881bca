import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dreamkin_bot.chat.reminder_requests import requested_reminder
from dreamkin_bot.locales.catalogue import LANGUAGES, in_locale
from dreamkin_memory import Every, Repeat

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
        ("recuérdame mañana a las 9 y media de la mañana llamar a mamá", "10-22 09:30"),
        ("me lembra amanhã às 18h de pagar o aluguel", "10-22 18:00"),
        ("rappelle-moi dans 20 minutes de sortir le linge", "10-21 14:20"),
        ("erinner mich morgen um 7 an den müll", "10-22 07:00"),
        ("напомни завтра в 8 вечера позвонить маме", "10-22 20:00"),
        ("明日の午後3時に薬をリマインドして", "10-22 15:00"),
        ("明天早上8点提醒我吃药", "10-22 08:00"),
        ("erinner mich morgen um halb 8", None),
        ("recuérdame el finde a las 9", None),
        ("remind me tomorrow at 9 to cancel the thing i pay every month", "10-22 09:00"),
        ("remind me every monday and thursday at 7", None),
        ("remind me every hour from 9 to 5 to drink", None),
        ("remind me every day for 5 days at 9 to take it", None),
        ("remind me on 31 June", None),
        ("remind me evry day at 9pm to take my meds", None),
        ("remind me first monday of every month to check the boiler", None),
        ("remind me friday at 5pm est to call jo", None),
        ("remind me friday 5pm pst, call jo", None),
        ("remind me to buy tickets for the 8pm show on friday tomorrow at noon", None),
        ("remind me at 10 to 5 to leave", None),
        ("tomorrow remind me at 5 to call jo", None),
        ("remind me at 5 to stretch and remind me at 6 to eat", None),
        ("can you remind me on friday morning please to call jo", "10-23 09:00"),
        ("remind me in an hour and a half to drain it", "10-21 15:30"),
        ("remind me this evening around 7pm that the bins go out", "10-21 19:00"),
        ("remind me friday 6 nov at 1930 to leave", "11-06 19:30"),
        ("you remind me of Friday", None),
        ("напомни завтра купить хлеб", "10-22 09:00"),
        ("напомни, пожалуйста, купить хлеб в пятницу", "10-23 09:00"),
        ("завтра вечером напомни про кино", "10-22 19:00"),
        ("напомни через неделю про отчёт", "10-28 09:00"),
        ("напомни что я говорил в пятницу", None),
        ("напомни в пятницу что мы делали", None),
        ("напомни план на завтра", None),
        ("завтра экзамен, напомни формулу", None),
        ("напомни завтра в восемь купить хлеб", None),
        ("напомни завтра в полдень про обед", None),
        ("recuerdame el viernes llamar a mama", "10-23 09:00"),
        ("recuérdame llamar a mamá el 3 de noviembre", "11-03 09:00"),
        ("recuerdame mañana por la tarde lo del banco", "10-22 15:00"),
        ("recuerdame que dije el viernes", None),
        ("recuerdame lo del viernes", None),
        ("recuerdame mañana a las ocho llamar", None),
        ("me lembra amanhã de pagar o aluguel", "10-22 09:00"),
        ("me lembra de ligar pra mãe na sexta", "10-23 09:00"),
        ("me lembra dia 3 de novembro do aluguel", "11-03 09:00"),
        ("me lembra o que eu disse na sexta", None),
        ("isso me lembra domingo", None),
        ("me lembra amanhã ao meio-dia de ligar", None),
        ("rappelle-moi vendredi d'appeler maman", "10-23 09:00"),
        ("rappelle moi d'acheter du pain demain", "10-22 09:00"),
        ("rappelle-moi ce qu'on a dit vendredi", None),
        ("rappelle-moi demain à midi de manger", None),
        ("rappelle-moi demain à huit heures de partir", None),
        ("erinner mich morgen an den müll", "10-22 09:00"),
        ("erinnere mich daran, am freitag mama anzurufen", "10-23 09:00"),
        ("erinnere mich, was ich am freitag gesagt habe", None),
        ("ich erinnere mich an den freitag", None),
        ("erinnere mich morgen um acht an den müll", None),
        ("明日パンを買うのをリマインドして", "10-22 09:00"),
        ("3日後に母へ電話するように言って", "10-24 09:00"),
        ("金曜日に言ったことを思い出させて", None),
        ("明日の天気をわかるように教えて", None),
        ("明日の八時にリマインドして", None),
        ("明天提醒我买面包", "10-22 09:00"),
        ("提醒我周五给妈妈打电话", "10-23 09:00"),
        ("提醒我周五说了什么", None),
        ("明天八点提醒我吃药", None),
        ("提醒我大后天交房租", None),
        ("周六提醒我买电池", "10-24 09:00"),
        ("erinnere mich am montag die miete zu zahlen", "10-26 09:00"),
        ("напомни в субботу купить батарейки", "10-24 09:00"),
        ("why didnt you remind me on monday", None),
        ("remind me about what happened on friday", None),
        ("recuerdame el lunes que comimos", None),
        ("me lembra na terça eu comi oq", None),
        ("rappelle moi mardi on a parlé de qui", None),
        ("erinner mich an das gespräch von montag", None),
        ("напомни в субботу куда мы ходили", None),
        ("火曜に食べたもの思い出させて", None),
        ("月曜に医者が休むように言ってくれた", None),
    ],
)
def test_a_request_for_a_reminder_is_read_on_the_persons_clock(text, due):
    asked = requested_reminder(text, WEDNESDAY)

    assert (asked and f"{asked.due.astimezone(OSLO):%m-%d %H:%M}") == due
    assert not (asked and asked.repeat)


@pytest.mark.parametrize(
    ("text", "first", "repeat"),
    [
        ("remind me every Friday", "10-23 09:00", Repeat(Every.WEEK)),
        ("remind me at 9 to take my pills every day", "10-22 09:00", Repeat(Every.DAY)),
        ("remind me every evening to water the basil", "10-21 19:00", Repeat(Every.DAY)),
        ("remind me every other monday at 7am about the bins", "10-26 07:00", Repeat(Every.WEEK, 2)),
        ("remind me weekdays at 8:15 to leave", "10-22 08:15", Repeat(Every.WEEKDAY)),
        ("remind me on weekdays at 730 to pack lunch", "10-22 07:30", Repeat(Every.WEEKDAY)),
        ("remind me on the 1st every month to pay rent", "11-01 09:00", Repeat(Every.MONTH)),
        ("remind me every 8 hours to take it", "10-21 22:00", Repeat(Every.HOUR, 8)),
        ("remind me every 8 hours starting at 9 to take it", "10-21 17:00", Repeat(Every.HOUR, 8)),
        ("recuerdame todos los lunes a las 8 sacar la basura", "10-26 08:00", Repeat(Every.WEEK)),
        ("erinnere mich jeden tag um 22 uhr ans lesen", "10-21 22:00", Repeat(Every.DAY)),
        ("напоминай каждый день в 10 утра про таблетки", "10-22 10:00", Repeat(Every.DAY)),
        ("每天晚上9点提醒我吃药", "10-21 21:00", Repeat(Every.DAY)),
        ("напоминай каждый понедельник вынести мусор", "10-26 09:00", Repeat(Every.WEEK)),
        ("напоминай по понедельникам про зал", "10-26 09:00", Repeat(Every.WEEK)),
        ("recuerdame cada lunes sacar la basura", "10-26 09:00", Repeat(Every.WEEK)),
        ("recuerdame los lunes sacar la basura", "10-26 09:00", Repeat(Every.WEEK)),
        ("me lembra toda segunda de tirar o lixo", "10-26 09:00", Repeat(Every.WEEK)),
        ("rappelle-moi tous les lundis de sortir la poubelle", "10-26 09:00", Repeat(Every.WEEK)),
        ("erinnere mich jeden montag an den müll", "10-26 09:00", Repeat(Every.WEEK)),
        ("毎週月曜日にゴミ出しをリマインドして", "10-26 09:00", Repeat(Every.WEEK)),
        ("每周一提醒我倒垃圾", "10-26 09:00", Repeat(Every.WEEK)),
    ],
)
def test_a_reminder_can_be_asked_to_repeat(text, first, repeat):
    asked = requested_reminder(text, WEDNESDAY)

    assert (f"{asked.due.astimezone(OSLO):%m-%d %H:%M}", asked.repeat) == (first, repeat)


@pytest.mark.parametrize(
    ("every", "first", "now", "following"),
    [
        (Every.WEEK, "2026-10-21 09:00", "2026-10-21 09:00", "2026-10-28 09:00"),
        (Every.WEEKDAY, "2026-10-21 09:00", "2026-10-23 10:00", "2026-10-26 09:00"),
        (Every.MONTH, "2026-01-31 09:00", "2026-02-28 09:00", "2026-03-31 09:00"),
    ],
)
def test_a_repeat_keeps_its_hour_and_its_day(every, first, now, following):
    first, now, following = (
        datetime.fromisoformat(each).replace(tzinfo=OSLO) for each in (first, now, following)
    )

    assert Repeat(every).next_after(first, now) == following


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_example_that_an_empty_list_gives_sets_a_reminder(language):
    english = "You have no reminders here. Ask for one in words: remind me on Friday at 9 to call Mum."
    example = re.split("[:：「」]", shown := in_locale(language, english))[1]

    assert (shown == english) == (language == "en")
    assert requested_reminder(example, WEDNESDAY).due == datetime(2026, 10, 23, 9, tzinfo=OSLO)
