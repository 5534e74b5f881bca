import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from dreamkin_bot.transfer.formats.timestamps import read_time
from tests.support.stored import everything_stored

LOG = [
    {"id": "a", "time": "2023-05-08T22:30:00-04:00", "speaker": "Sam", "text": "My dog is called Biscuit"},
    {"id": "b", "time": "2023-05-09T02:31:00+00:00", "speaker": "Ivy", "text": "A fine name, 小白 aside"},
    {"id": "c", "time": "2023-06-01T09:00:00+00:00", "speaker": "Sam", "text": "I bought a kayak"},
]
CLEAN = "".join(json.dumps(record) + "\n" for record in LOG)
IMPORT = "import log.jsonl --user Sam --character Ivy"


def save(content):
    Path("log.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())


def line(**changes):
    return json.dumps(LOG[0] | {"id": "z"} | changes) + "\n"


def test_imported_history_keeps_its_ids_and_dates_and_needs_no_model(dreamkin, model):
    save(CLEAN)

    assert dreamkin(IMPORT).out == "Imported 3 messages into Sam's DMs.\n"
    assert dreamkin("log --user Sam").records == [record | {"present": ["Ivy"]} for record in LOG]
    assert model.asked == []


def test_importing_twice_adds_nothing_nor_does_importing_our_own_log(dreamkin):
    save(CLEAN)
    dreamkin(IMPORT)
    dreamkin("chat --user Sam --character Ivy", "hello again")
    before = dreamkin("log --user Sam").out

    dreamkin(IMPORT)
    save(before)
    dreamkin(IMPORT)

    assert dreamkin("log --user Sam").out == before


def test_a_chat_carries_on_from_the_end_of_imported_history(dreamkin, model):
    save(CLEAN)
    dreamkin(IMPORT)

    dreamkin("chat --user Sam --character ivy", "Where were we?")

    assert "I bought a kayak" in model.prompts()[0]
    assert "ended on Thursday 1 June 2023" in model.prompts()[0]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "\n  \n").rstrip(),
        CLEAN.replace('"speaker"', '"Speaker"').replace('"id"', '"ID"').replace('"Sam"', '" SAM "'),
        CLEAN.replace("2023-06-01T09:00:00+00:00", "1 June 2023 9:00am").replace(
            "T02:31:00+00:00", " 02:31Z"
        ),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        CLEAN + CLEAN,
    ],
    ids=["windows", "blank lines", "letter case", "date spellings", "newest first", "pasted twice"],
)
def test_a_file_as_people_save_it_gives_the_same_log(dreamkin, content):
    save(content)
    dreamkin(IMPORT)

    assert dreamkin("log --user Sam").records == [record | {"present": ["Ivy"]} for record in LOG]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-05-31 18:30",
        "2024/05/31 18:30",
        "31.05.2024 18:30",
        "May 31, 2024 8:30 pm UTC+2",
        "1717180200000",
    ],
)
def test_a_time_is_read_however_it_is_spelt(spelling):
    assert read_time(spelling, UTC) == datetime(2024, 5, 31, 18, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ("{oops\n", "this is not JSON"),
        ("[1, 2]\n", "this is not a JSON object"),
        ("[" * 10_000 + "\n", "this is not JSON"),
        ('{"id": 1, "time": "2023-01-01", "speaker": "Sam"}\n', '"text" is missing'),
        (line(text=["a"]), '"text" is not text'),
        (line(text="x" * 100_001), '"text" is longer than'),
        (line(text="x" * 2_000_001), "the line is longer than"),
        (line(time="yesterday"), 'the time "yesterday" cannot be read'),
        (line(time="01/02/2024 10:00"), 'the time "01/02/2024 10:00" is ambiguous'),
        (line(time="10:00"), 'the time "10:00" is ambiguous'),
        (line(time="0001-01-01T00:00:00+05:00"), "the time"),
        (line(present="Ivy"), '"present" is not a list'),
        (line(id="a", text="something else"), "an earlier message has the same id and time"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_log_names_its_line_and_adds_nothing(dreamkin, store, bad, complaint):
    save(CLEAN + bad)
    with store.reading() as db:
        before = everything_stored(db)

    assert f"log.jsonl, line 4: {complaint}" in dreamkin(IMPORT, fails=True).error
    with store.reading() as db:
        assert everything_stored(db) == before


@pytest.mark.parametrize(
    ("content", "complaint"), [(CLEAN.encode("utf-16"), "not UTF-8"), (b"\n", "no messages")]
)
def test_a_file_that_is_no_log_is_refused(dreamkin, content, complaint):
    save(content)

    assert complaint in dreamkin(IMPORT, fails=True).error


def test_recall_answers_each_line_with_sources_and_only_what_was_witnessed(dreamkin):
    save(
        line(id="seen", text="The kayak is red") + line(id="unseen", text="The kayak leaks", present=["Otto"])
    )
    dreamkin("import log.jsonl --group cafe --character Wren --character Otto")

    def sources(character):
        answers = dreamkin(f"recall --group cafe --character {character} --json", "leaking kayak", "").records
        assert [set(answer) for answer in answers] == [{"results", "ms"}] * 2
        return [result["sources"] for result in answers[0]["results"]]

    assert sources("Wren") == [["seen"]]
    assert sources("Otto") == [["unseen"], ["seen"]]


def test_recall_changes_nothing_even_for_a_character_who_was_never_there(dreamkin, store):
    save(CLEAN)
    dreamkin(IMPORT)
    with store.reading() as db:
        before = everything_stored(db)

    assert "kayak" in dreamkin("recall --user Sam --character Ivy --limit 1", "kayak").out
    assert dreamkin("recall --user Sam --character Otto", "kayak").out.strip() == "Nothing found."
    with store.reading() as db:
        assert everything_stored(db) == before


def test_forgetting_leaves_the_words_nowhere_and_an_import_cannot_bring_them_back(
    dreamkin, model, store, configure
):
    configure(reply__window=4)
    model.reply = model.summary = lambda asked: "Biscuit again."
    save(CLEAN)
    dreamkin(IMPORT)
    dreamkin("chat --user Sam --character Ivy", "a dog", "b", "c", "d")
    dreamkin("dream")
    model.reply = lambda asked: "Hello."
    dreamkin("chat --user Ana", "My cat is called Pepper")

    assert "Add --yes" in dreamkin("forget --user Sam", fails=True).error
    dreamkin("forget --user Sam --yes")
    assert "erased earlier" in dreamkin(IMPORT).err

    assert dreamkin("log --user Sam").out == ""
    assert dreamkin("recall --user Sam --character Ivy --json", "dog").records[0]["results"] == []
    with store.reading() as db:
        assert "Biscuit" not in everything_stored(db)
        assert "Pepper" in everything_stored(db)


def test_one_member_of_a_group_can_be_forgotten_there(dreamkin):
    dreamkin("chat --group cafe --user Sam", "I have lupus")
    dreamkin("chat --group cafe --user Ana", "I like jazz")

    dreamkin("forget --group cafe --user Sam --yes")

    assert [record["text"] for record in dreamkin("log --group cafe").records] == ["I like jazz", "Mm-hm."]


def test_a_clash_late_in_a_long_file_adds_nothing(dreamkin, monkeypatch):
    monkeypatch.setattr("dreamkin_bot.transfer.import_file.STEP", 2)
    save(CLEAN + line(id="a", text="something else"))

    assert "line 4: an earlier message has the same id and time" in dreamkin(IMPORT, fails=True).error
    assert "Nobody called Sam" in dreamkin("log --user Sam", fails=True).error


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ivy.PNG", b"\x89PNG\r\n\x1a\n"),
        ("ivy.json", b'{"spec": "chara_card_v2", "data": {"name": "Ivy"}}'),
        ("old.json", b'{"name": "Ivy", "first_mes": "Hello."}'),
    ],
)
def test_a_card_given_as_history_is_pointed_to_its_own_command(dreamkin, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    assert (
        "dreamkin character add" in dreamkin(f"import {name} --user Sam --character Wren", fails=True).error
    )
