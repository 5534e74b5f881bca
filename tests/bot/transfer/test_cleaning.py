import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from dreamkin_bot.platforms.events import Incoming, Invocation
from dreamkin_bot.transfer.documents import Document
from dreamkin_bot.transfer.entries import Entry, Options
from dreamkin_bot.transfer.formats.detect import read_history
from dreamkin_bot.transfer.formats.json_stream import _Metered
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import DreamkinError, whole_characters

THEN = 1717180200
HALVES = "so good \ud83d and \ude00 \U0001f600 \\ud83d"
WHOLE = "so good \ufffd and \ufffd \U0001f600 \\ud83d"


def entries(content):
    Path("chat").write_text(content)
    return [each for each in read_history(Document(Path("chat"), 0), Options(UTC)) if isinstance(each, Entry)]


def chatgpt(text):
    message = {"author": {"role": "assistant"}, "create_time": THEN, "content": {"parts": [text]}}
    return [{"mapping": {"a": {"message": message}}}]


@pytest.mark.parametrize(
    "export",
    [
        chatgpt(HALVES),
        {"id": "1", "time": THEN, "speaker": "Sam", "text": HALVES},
        {"name": "Sam", "send_date": THEN, "mes": HALVES},
        {"name": HALVES, "messages": [{"id": 1, "date_unixtime": THEN, "from": "Sam", "text": HALVES}]},
        {"guild": {}, "messages": [{"id": 1, "timestamp": THEN, "author": {"name": "S"}, "content": HALVES}]},
    ],
)
def test_half_an_emoji_is_replaced_in_every_export(export):
    assert [each.text for each in entries(json.dumps(export))] == [WHOLE]


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "a"]), max_size=90), st.integers(1, 80))
def test_an_escape_is_read_alike_wherever_a_read_ends(pieces, size):
    file = _Metered(io.StringIO(json.dumps(text := "".join(pieces))))

    assert json.loads(b"".join(iter(lambda: file.read(size), b""))) == whole_characters(text)


def test_half_an_emoji_is_replaced_in_a_live_message_and_a_command(dreamkin):
    dreamkin("chat --user Sam", HALVES)

    assert dreamkin("log --user Sam").records[0]["text"] == WHOLE
    assert Incoming(None, HALVES, None).text == Invocation(None, "remember", {"a": HALVES}).arguments["a"]


@pytest.mark.parametrize(
    ("widget", "shown"),
    [
        ('\ue200entity\ue202["city", "Troms\\u00f8", 0]\ue201', "Tromsø"),
        ('\ue200product_entity\ue202["turn0product1","Aeropress"]\ue201', "Aeropress"),
        ("\ue200entity\ue202Oslo\ue201", "Oslo"),
        ("\ue200url\ue202the timetable\ue202https://example.com\ue201", "the timetable"),
        ("\ue200cite\ue202turn0search1\ue202turn0news2\ue201", ""),
        ('\ue200image_group\ue202{"query":["fjord"]}\ue201', ""),
        ("\ue200navlist\ue202News\ue202turn0news1\ue201", ""),
        ("\ue203Oslo\ue204【4:0†source】\ue206", "Oslo"),
        ('\ue200entity\ue202["city", "Tro', ""),
    ],
)
def test_chatgpts_widgets_leave_the_words_that_were_read(widget, shown):
    assert entries(json.dumps(chatgpt(f"Try: {widget}")))[0].text == f"Try: {shown}"


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("<Без медиафайлов>", None),
        ("<Medya dahil edilmedi>", None),
        ("<メディアなし>", None),
        ("<Anhang: 00000012-PHOTO-2024-05-31.jpg>", None),
        ("PTT-20240531-WA0003.opus (tiedosto liitetty)", None),
        ("Diese Nachricht wurde gelöscht.", None),
        ("Se eliminó este mensaje.", None),
        ("IMG-20240531-WA0001.jpg (archivo adjunto)\nmi perro", "mi perro"),
        ("bis dann <Diese Nachricht wurde bearbeitet.>", "bis dann"),
        ("<immediately regrets it>", "<immediately regrets it>"),
        ("Missed voice call", None),
        ("nice view \u200e<attached: 00000012-PHOTO-2024-05-31.jpg>", "nice view"),
        ("<3", "<3"),
        ("see notes.txt (the long one)", "see notes.txt (the long one)"),
    ],
)
def test_whatsapps_placeholders_are_not_speech_in_any_language(written, kept):
    assert [each.text for each in entries(f"31/05/2024, 18:30 - Sam: {written}\n")] == [kept] * bool(kept)


@pytest.mark.parametrize(
    ("stamp", "hour"),
    [
        ("31.05.24, 6:30 abends -", 18),
        ("31.05.24, 12:30 nachts -", 0),
        ("31.05.24, 3:30 vorm. -", 3),
        ("31/05/24, 6:30 da tarde -", 18),
        ("31/05/24, 12:30 meio-dia -", 12),
        ("2024-05-31, 18 h 30 -", 18),
        ("31.05.2024 ÖS 6:30 -", 18),
        ("31/5/24, 6:30 μ.μ. -", 18),
        ("31.05.24 г., 18:30 ч. -", 18),
        ("[31/5/67 BE, 18:30:00]", 18),
        ("2024/5/31 半夜11:30 -", 23),
        ("2024. 5. 31. 밤 11:30 -", 23),
        ("2024. 5. 31. 밤 1:30 -", 1),
    ],
)
def test_whatsapps_times_are_read_in_the_phones_language(stamp, hour):
    assert [each.said_at for each in entries(f"{stamp} Sam: hi")] == [
        datetime(2024, 5, 31, hour, 30, tzinfo=UTC)
    ]


@pytest.mark.parametrize("others", ["", "31.05.24, 18:40 - Ivy: so\n31.05.24, 18:41 - Sam: yes\n"])
def test_a_message_whose_time_has_an_unknown_word_is_refused_by_that_word(others):
    with pytest.raises(DreamkinError, match='the time "6:45 teatime" cannot be read'):
        entries(f"{others}31.05.24, 6:45 teatime - Sam: hi")


def test_a_typed_line_that_looks_like_a_stamp_stays_in_its_message():
    plan = "the plan\n02/06/2024 domingo 10:00 - Local: praia"
    assert [each.text for each in entries(f"31/05/2024 18:30 - Sam: {plan}")] == [plan]


def test_a_web_page_and_a_date_in_the_future_are_each_named(dreamkin):
    Path("messages.html").write_text("<!DOCTYPE html><html></html>")
    Path("log.jsonl").write_text(json.dumps({"id": 1, "time": "2124-05-31", "speaker": "Sam", "text": "hi"}))
    into = "--user Sam --character Ivy"

    assert "again as JSON" in dreamkin(f"import messages.html {into}", fails=True).error
    assert "2124 is in the future" in dreamkin(f"import log.jsonl {into}").err


def test_a_short_year_that_would_lie_ahead_is_asked_about():
    with pytest.raises(ValueError, match="Buddhist"):
        read_time("31/5/68 18:30", UTC)
    assert read_time("2567-02-29T10:00:00.2567", UTC) == datetime(2024, 2, 29, 10, 0, 0, 256700, UTC)
