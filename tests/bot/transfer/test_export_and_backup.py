import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image
from sqlalchemy import Engine, event, update

from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.memories.loose_ends import mark_raised
from dreamkin_memory.privacy.expiry import expire
from dreamkin_memory.recall.search import recall
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.growth.step_history import add_step, read_steps
from dreamkin_personality.growth.steps import Aspect, Change, Edit, Ruling, Sign, Verdict, Weight

EDIT = Edit(Aspect.INTERESTS, "", "Has taken to dogs")


@pytest.fixture
def lived(dreamkin, store):
    dreamkin("chat --user Ana", "My cat is called Pepper")
    dreamkin("chat --group cafe --user Ana", "My newt is called Gussie")
    dreamkin("chat --group cafe --user Sam", "I like jazz")
    dreamkin("chat --user Sam", "My dog is called Biscuit", "# <b>big</b>")
    dreamkin("dream")
    with store.writing() as db:
        mind = read_minds(db)[-1]
        line = inner_gate(mind).messages(db)[0]
        add_step(db, mind, Sign(EDIT, Weight.HIGH, line.speaker.person), [line], line.said_at)
        sign = read_steps(db, mind, [Sign])[-1]
        add_step(db, mind, Change(EDIT, (sign.id,)), [sign], line.said_at)
        change = read_steps(db, mind, [Change])[-1]
        add_step(db, mind, Verdict(change.id, Ruling.CONFIRMED), [change], line.said_at)


def test_an_export_holds_nobody_elses_words_and_no_markup(dreamkin, lived):
    dreamkin("export --user Sam --to sam.zip")
    with zipfile.ZipFile("sam.zip") as archive:
        forms = [archive.read(name).decode() for name in ("dreamkin.json", "dreamkin.md")]

    for form in forms:
        assert all(words in form for words in ("dog named Biscuit", "I like jazz", "Has taken to dogs"))
        assert not any(word in form for word in ("Pepper", "Gussie", "Ana"))
    assert r"\# \<b\>big" in forms[1]
    assert "Gussie" not in dreamkin("export --group cafe --user Sam").out
    assert "newt named Gussie" in dreamkin("export --group cafe --markdown").out


def test_an_export_restores_the_relationship_in_a_new_installation(
    dreamkin, lived, model, configure, tmp_path
):
    Path("sam.json").write_text(dreamkin("export --user Sam").out)
    before = [dreamkin(command).out for command in ("log --user Sam", "export --user Sam --markdown")]
    configure(home=tmp_path / "new")
    model.asked.clear()

    assert (
        "Add --character 'Wren'" in dreamkin("import sam.json --user Sam --character Otto", fails=True).error
    )
    dreamkin("import sam.json --user Sam --character Wren")
    assert "Restored 0 memories and 0 steps" in dreamkin("import sam.json --user Sam --character Wren").out

    assert dreamkin("log --user Sam").out == before[0]
    assert before[1].startswith(dreamkin("export --user Sam --markdown").out)
    sign, change, verdict = json.loads(dreamkin("export --user Sam").out)["minds"][0]["growth"][-3:]
    assert (change["body"]["signs"], verdict["body"]["change"]) == ([sign["ref"]], change["ref"])
    dreamkin("dream")
    assert model.prompts("dream") == []
    dreamkin("forget --user Sam --yes")
    dreamkin("import sam.json --user Sam --character Wren")
    assert "Biscuit" not in dreamkin("export --user Sam").out


def test_an_export_holds_reminders_and_preferences_and_what_was_brought_up(
    dreamkin, store, configure, tmp_path
):
    dreamkin(
        "chat --user Sam", "My dog is called Biscuit", "/checkins on", "remind me every day at 9 to stretch"
    )
    dreamkin("dream")
    with store.writing() as db:
        mark_raised(db, inner_gate(read_minds(db)[0]).memories(db)[0], datetime.now(UTC))
    Path("sam.json").write_text(dreamkin("export --user Sam").out)
    readable = dreamkin("export --user Sam --markdown").out
    configure(home=tmp_path / "new")

    assert "Left out 1 reminder" in dreamkin("import sam.json --user Sam --character Wren").out
    moved = json.loads(dreamkin("export --user Sam").out)
    assert all(each in readable for each in ("09:00, repeating: remind me every day", "Check-ins: on"))
    assert moved["preferences"]["checkins"]
    assert sum(bool(each["raised_at"]) for each in moved["minds"][0]["memories"]) == 1


def let_expire(store):
    with store.writing() as db:
        db.execute(update(messages).values(said_at=datetime(2020, 1, 1, tzinfo=UTC)))
        expire(db, 7, datetime.now(UTC))


@pytest.mark.both_databases
def test_a_memory_whose_messages_have_expired_can_still_be_forgotten_after_it_is_imported(dreamkin, store):
    dreamkin("chat --user Sam", "My dog is called Biscuit")
    dreamkin("dream")
    let_expire(store)
    dreamkin("export --user Sam --to sam.zip")

    dreamkin("import sam.zip --user Kit --character Wren")
    assert dreamkin("log --user Kit").out == ""
    assert "Biscuit" in dreamkin("chat --user Kit", "/memory").out

    dreamkin("forget --user Kit --yes")
    assert "Biscuit" not in dreamkin("export --user Kit").out
    dreamkin("import sam.zip --user Kit --character Wren")
    assert "Biscuit" not in dreamkin("export --user Kit").out


def test_erasing_an_expired_message_blanks_the_replies_that_repeat_its_memory(dreamkin, model, store):
    dreamkin("chat --group cafe --user Sam", "My dog is called Biscuit")
    dreamkin("dream")
    let_expire(store)
    model.reply = lambda asked: "It is Biscuit."
    dreamkin("chat --group cafe --user Ana", "What is the name of Sam's dog?")
    assert "named Biscuit" in model.prompts()[-1]

    dreamkin("forget --group cafe --user Sam --yes")

    assert [line["text"] for line in dreamkin("log --group cafe").records][1:] == ["It is […]."]


@pytest.mark.both_databases
def test_a_backup_restores_what_there_was_under_a_running_index(dreamkin, lived):
    def found(word):
        with running.store.reading() as db:
            gate = inner_gate(read_minds(db)[-1])
        return any(word in each.item.text for each in recall(running.memory.index, gate, word, limit=5))

    running = Installation.open()
    before = dreamkin("export --user Sam --markdown").out
    assert "useless without the key" in dreamkin("backup saved").out
    dreamkin("forget --user Sam --yes")
    dreamkin("chat --user Sam", "I bought a kayak")
    assert (found("Biscuit"), found("kayak")) == (False, True)

    assert "Add --yes" in dreamkin("restore saved", fails=True).error
    dreamkin("restore saved --yes")

    assert dreamkin("export --user Sam --markdown").out == before
    assert (found("Biscuit"), found("kayak")) == (True, False)
    assert b"Biscuit" not in Path("saved").read_bytes()
    running.store.close()


@pytest.mark.both_databases
def test_a_backup_needs_its_key_and_must_be_whole(
    dreamkin, home, configure, tmp_path, database, new_postgres
):
    dreamkin("chat --user Sam", "hello")
    dreamkin("backup saved")
    whole = Path("saved").read_bytes()
    Path("damaged").write_bytes(whole[:-3000] + bytes(3000))
    Path("empty").touch()
    configure(home=tmp_path / "new")
    if database == "postgres":
        configure(database__url=new_postgres())

    assert "--key-file" in dreamkin("restore saved", fails=True).error
    dreamkin(f"restore saved --key-file {home.key_file}")
    for name in ("damaged", "empty", "missing"):
        assert name in dreamkin(f"restore {name} --yes --key-file {home.key_file}", fails=True).error
    assert dreamkin("log --user Sam").records[0]["text"] == "hello"


PIP = """name = "Pip"
essence = "You keep a lighthouse."
memories = [{text = "I once saw a narwhal off the point."}]
"""


def test_a_character_of_ones_own_and_the_summary_of_the_talk_move_too(
    dreamkin, model, home, configure, tmp_path
):
    Path("pip.toml").write_text(PIP)
    Image.new("RGB", (8, 8)).save("pip.png")
    Path("isle.toml").write_text(
        'name = "Isle"\nknown_by = ["Pip"]\nlore = [{keys = ["ferry"], text = "The ferry is green."}]'
    )
    for file in ("pip.toml", "isle.toml"):
        dreamkin(f"character add {file}")
    configure(reply__window=4)
    model.summary = lambda asked: "They spoke of gulls."
    dreamkin("chat --user Sam --character Pip", "My dog is called Biscuit", "one", "two", "three")
    dreamkin("dream")
    assert "whole file of Pip" in dreamkin("export --user Sam --to sam.zip").err
    assert "They spoke of gulls" in dreamkin("export --user Sam --markdown").out

    configure(home=tmp_path / "new", reply__window=20)
    assert "Added Pip" in dreamkin("import sam.zip --user Sam --character Pip").out
    assert "a Pip here already" in dreamkin("import sam.zip --user Sam --character Pip").err
    dreamkin("chat --user Sam --character Pip", "Is my dog on the ferry?", "Have you seen a narwhal?")

    prompts = "".join(model.prompts()[-2:])
    for words in (
        "lighthouse",
        "ferry is green",
        "narwhal off the point",
        "dog named Biscuit",
        "spoke of gulls",
    ):
        assert words in prompts
    assert Roster(Home.find().characters).avatar("Pip") == Path("pip.png").read_bytes()
    dreamkin("chat --user Sam --character Pip", "/forget Biscuit", "/1")
    assert "gulls" not in dreamkin("export --user Sam").out


@pytest.mark.sqlite
def test_real_life_is_never_read_through_the_index_of_stories(lived, dreamkin):
    plans = []

    def explain(connection, cursor, statement, parameters, context, many):
        if statement.startswith("SELECT") and "messages" in statement:
            steps = connection.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            plans.extend((step[3], statement) for step in steps)

    line = {"id": "1", "time": "2024-05-01T10:00:00Z", "speaker": "Sam", "text": "I row a boat"}
    Path("log.jsonl").write_text(json.dumps(line))
    event.listen(Engine, "before_cursor_execute", explain)
    try:
        dreamkin("import log.jsonl --user Sam --character Wren")
        Path("sam.json").write_text(dreamkin("export --user Sam").out, encoding="utf-8")
        dreamkin("import sam.json --user Lee --character Wren")
        dreamkin("chat --user Sam", "what is my dog called")
        dreamkin("dream")
    finally:
        event.remove(Engine, "before_cursor_execute", explain)

    assert any("ix_messages_circle_id_said_at" in step for step, _ in plans)
    assert not [statement for step, statement in plans if "ix_messages_story_id" in step]
