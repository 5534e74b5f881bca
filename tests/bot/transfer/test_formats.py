import json
import zipfile
from pathlib import Path

import pytest

from dreamkin_bot.transfer import documents
from dreamkin_bot.transfer.formats import json_stream

INTO = "--user Sam --character Ivy"
QUESTION, ANSWER = "Shall I buy a kayak?\nA red one: 小白 agrees", "Yes"
LOG = [("2024-05-31T18:30:00+00:00", "Sam", QUESTION), ("2024-05-31T18:31:00+00:00", "Ivy", ANSWER)]
THEN = 1717180200


def node(parent, role, text, time, **more):
    content = {"content_type": more.pop("kind", "text"), "parts": [text]}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "create_time": time, "content": content, **more},
    }


CHATGPT = [
    {
        "create_time": THEN,
        "current_node": "kept",
        "mapping": {
            "root": {"parent": None, "message": None},
            "hidden": node(
                "root", "user", "rules", None, metadata={"is_visually_hidden_from_conversation": True}
            ),
            "asked": node("hidden", "user", QUESTION, None),
            "thought": node("asked", "assistant", "Hmm", THEN + 1, kind="thoughts"),
            "call": node("thought", "assistant", "kayaks", THEN + 2, recipient="web"),
            "kept": node("call", "assistant", ANSWER, THEN + 60.0),
            "dropped": node("asked", "assistant", "No", THEN + 90),
        },
    },
    {"is_do_not_remember": True, "mapping": {"a": node(None, "user", "a secret", THEN)}},
]
TELEGRAM = {
    "name": "Ivy",
    "id": 7,
    "messages": [
        {"id": 1, "type": "service", "date_unixtime": str(THEN), "text": ""},
        {
            "id": 2,
            "date": "2024-05-31T20:30:00",
            "date_unixtime": str(THEN),
            "from": "Sam",
            "text": [QUESTION[:5], {"type": "bold", "text": QUESTION[5:]}],
        },
        {"id": 3, "date": "2024-05-31T18:31:00", "from": "Ivy", "text": ANSWER},
    ],
}
DISCORD = {
    "guild": {},
    "messages": [
        {
            "id": "1",
            "timestamp": LOG[0][0],
            "content": QUESTION,
            "author": {"name": "s4m", "nickname": "Sam"},
        },
        {"id": "2", "type": "Reply", "timestamp": LOG[1][0], "content": ANSWER, "author": {"name": "Ivy"}},
        {
            "id": "3",
            "type": "Call",
            "timestamp": LOG[1][0],
            "content": "Started a call.",
            "author": {"name": "Ivy"},
        },
    ],
}


def tavern(date):
    lines = [
        {"user_name": "You", "character_name": "Elara"},
        {"name": "You", "is_user": True, "mes": QUESTION, "send_date": date},
        {
            "name": "Elara",
            "mes": ANSWER,
            "swipes": ["No", ANSWER],
            "send_date": (THEN + 60) * 1000,
            "extra": None,
        },
    ]
    return "\n".join(map(json.dumps, lines))


def whatsapp(stamp):
    first, second = stamp.format(30), stamp.format(31)
    return f"{first}Messages are encrypted.\n{first}Sam: {QUESTION}\n{second}Ivy: {ANSWER}\n{second}Ivy: <Media omitted>\n"


FILES = {
    "chatgpt": json.dumps(CHATGPT, indent=1),
    "one chatgpt conversation": json.dumps(CHATGPT[0]),
    "telegram": json.dumps(TELEGRAM, indent=1),
    "telegram account": json.dumps({"about": "", "chats": {"list": [TELEGRAM]}}),
    "discord": json.dumps(DISCORD, indent=1),
    "tavern": tavern("May 31, 2024 6:30pm"),
    "older tavern": tavern("2024-5-31 @18h 30m 00s 682ms"),
    "android": whatsapp("31/05/2024, 18:{} - "),
    "american": whatsapp("5/31/24, 6:{}\u202fPM - "),
    "iphone": whatsapp("\u200e[31.05.24, 18:{}:00] "),
    "spanish": whatsapp("31/5/24 6:{} p.\xa0m. - "),
    "thai": whatsapp("31/5/67 18:{} น. - "),
    "thai in full": whatsapp("[31/5/2567 18:{}:00] "),
    "buddhist tavern": tavern("31/5/2567 18:30"),
    "chinese": whatsapp("2024/5/31 下午6:{} - "),
}


def save(content, name="chat"):
    Path(name).write_bytes(content.encode())


def log(dreamkin, where="--user Sam"):
    return [(line["time"], line["speaker"], line["text"]) for line in dreamkin(f"log {where}").records]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_log_and_so_does_its_windows_copy(dreamkin, name):
    save(FILES[name])
    dreamkin(f"import chat {INTO}")
    save("\ufeff\r\n" + FILES[name].replace("\n", "\r\n") + "\r\n\r\n")

    assert "Skipped 2 messages: already here." in dreamkin(f"import chat {INTO}").err
    assert log(dreamkin) == LOG


def test_a_chatgpt_export_is_read_from_its_zip_or_folder_and_says_what_it_skipped(dreamkin):
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("export/conversations-000.json", json.dumps(CHATGPT[:1]))
        archive.writestr("export/conversations-001.json", json.dumps(CHATGPT[1:]))
        archive.writestr("export/user.json", "{}")
        archive.extractall()

    assert dreamkin(f"import export.zip {INTO}").err.splitlines() == [
        "Skipped 1 message: replaced by an edit or another try.",
        "Skipped 3 messages: hidden, or a tool's work, or reasoning.",
        "Skipped 1 message: marked as not to be remembered.",
    ]
    assert "2 messages: already here" in dreamkin(f"import export {INTO}").err
    assert log(dreamkin) == LOG


def test_speakers_are_mapped_with_as_and_others_keep_their_names(dreamkin):
    save("31/05/24, 18:30 - Sam Lee: ok\n31/05/24, 18:30 - Sam Lee: ok\n31/05/24, 18:30 - Mum: ok\n")
    command = ["import", "chat", *INTO.split(), "--as"]

    assert "one of: Sam Lee, Mum" in dreamkin([*command, "Sam Li=Sam"], fails=True).error
    assert "names them: Mum" in dreamkin([*command, "sam lee = Sam"]).err
    assert [speaker for _, speaker, _ in log(dreamkin)] == ["Sam", "Sam", "Mum"]


def test_a_date_that_could_be_two_is_marked_as_a_guess_until_the_option_corrects_it(dreamkin, model):
    def dates():
        return [(each["id"][0], each["time"][:10]) for each in dreamkin("log --user Sam").records]

    said = ["My dog is called Biscuit", "I have lupus"]
    save("".join(f"03/04/24, 18:3{minute} - Sam: {text}\n" for minute, text in enumerate(said)))

    warning = dreamkin(f"import chat {INTO}").err
    assert all(words in warning for words in ("3 April 2024 is a guess", "--dates day-first or"))
    assert dates() == [("~", "2024-04-03")] * 2
    dreamkin("chat --user Sam --character Ivy", "/forget lupus", "/1")
    dreamkin("dream")
    assert "(fact, 3 April 2024)" in dreamkin("chat --user Sam --character Ivy", "/memory").out

    assert "Corrected the date of 1 message" in dreamkin(f"import chat {INTO} --dates month-first").err
    assert "guess" not in dreamkin(f"import chat {INTO}").err
    assert dates() == [("2", "2024-03-04")]
    dreamkin("dream")
    remembered = dreamkin("chat --user Sam --character Ivy", "/memory").out
    assert "dog named Biscuit. (fact, 4 March 2024)" in remembered
    assert "April" not in remembered


def test_a_longer_export_settles_an_earlier_guess_and_leaves_a_like_message_alone(dreamkin):
    first, like, later = (f"{day}/24, 7:00 AM - Sam: Morning\n" for day in ("3/4", "4/3", "4/13"))
    save(first)
    dreamkin(f"import chat {INTO}")
    save(first + like + later)

    assert "Imported 2 messages" in dreamkin(f"import chat {INTO}").out
    assert [each["id"][:6] for each in dreamkin("log --user Sam").records] == ["240304", "240403", "240413"]


def test_a_file_that_a_word_processor_has_saved_again_adds_nothing(dreamkin):
    save("31/05/24, 18:30 - Sam: It's at the café\n")
    dreamkin(f"import chat {INTO}")
    save("31/05/24, 18:30 - Sam: It’s at\xa0the cafe\u0301\n")

    assert "Imported 0 messages" in dreamkin(f"import chat {INTO}").out


def test_dates_are_settled_by_the_order_in_which_the_chat_runs(dreamkin):
    save("A title\n10/01/24, 18:30 - Sam: January\n02/02/24, 18:30 - Sam: February\n")

    assert "Skipped 1 message: before the first date." in dreamkin(f"import chat {INTO}").err
    assert [time[:10] for time, _, _ in log(dreamkin)] == ["2024-01-10", "2024-02-02"]


def test_the_chats_of_a_telegram_account_are_never_poured_together(dreamkin):
    other = {"name": "Doctor", "id": 8, "messages": [{"date_unixtime": THEN, "from": "Dr", "text": "lupus"}]}
    save(json.dumps({"chats": {"list": [other, TELEGRAM]}}))

    assert "--chat, by name or id: Doctor (8), Ivy (7)" in dreamkin(f"import chat {INTO}", fails=True).error
    dreamkin(f"import chat {INTO} --chat ivy")
    assert log(dreamkin) == LOG


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (FILES["telegram"][:-20], "not whole JSON"),
        ('{"messages": [' + "[" * 100_000, "nested more than 64"),
        ('{"messages": [{"text": "' + "x" * 300_000, "one record is longer than"),
        ('{"guild": {}, "messages": [{"timestamp": "2024-05-31"}]}', "message 1: author cannot be read"),
        (FILES["android"] + "31/13/2024, 18:30 - Sam: hi", "line 6: 31/13/2024 is no date"),
        ("Dear diary", "no chat that Dreamkin can read"),
        ("x" * 500_001, "GB of text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_before_any_of_it_is_imported(dreamkin, monkeypatch, content, complaint):
    monkeypatch.setattr("dreamkin_bot.transfer.import_file.STEP", 1)
    monkeypatch.setattr(json_stream, "RECORD_LIMIT", 200_000)
    monkeypatch.setattr(documents, "SIZE_LIMIT", 500_000)
    save(content)

    assert complaint in dreamkin(f"import chat {INTO}", fails=True).error
    assert "Nobody called Sam" in dreamkin("log --user Sam", fails=True).error


def test_two_messages_with_one_id_are_noticed_across_steps(dreamkin, monkeypatch):
    monkeypatch.setattr("dreamkin_bot.transfer.import_file.STEP", 1)
    line = {"id": "a", "time": LOG[0][0], "speaker": "Sam"}
    save("\n".join(json.dumps(line | {"text": text}) for text in ("one", "one", "two")))

    assert "line 3: an earlier message has the same id" in dreamkin(f"import chat {INTO}", fails=True).error
