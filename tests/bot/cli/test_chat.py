import subprocess
import sys

import pytest


def test_the_dogs_name_is_remembered_after_a_dream_and_a_restart(dreamkin, model, configure):
    configure(reply__window=4)
    dreamkin(
        "chat --user Sam", "My dog is called Biscuit", "Long day", "Soup tonight", "Rain again", "Bed now"
    )
    assert "Biscuit" not in model.prompts()[-1].partition("You learned from")[0]
    assert dreamkin("dream").out.startswith("Dreamt 1 scene: 2 memories kept")
    model.reply = lambda asked: "Biscuit!" if "Biscuit" in asked.text else "I don't know."

    chat = dreamkin("chat --user sam", "What is my dog's name?", "/why").out

    assert chat.startswith("Wren: Biscuit!\n")
    assert "Sam has a dog named Biscuit." in chat
    assert "“My dog is called Biscuit”" in chat
    assert dreamkin("chat --user Ana", "What is my dog's name?").out == "Wren: I don't know.\n"
    assert dreamkin("dream").status == 0


def test_a_character_who_stepped_out_has_it_in_no_history_summary_or_memory(dreamkin, model, configure):
    configure(reply__window=4)
    model.summary = lambda asked: asked.last
    both = "chat --group cafe --user Sam --character Wren --character Otto"
    dreamkin(both, "Hello, both")
    dreamkin("chat --group cafe --user Sam --character Wren", "My dog is called Biscuit", "a", "b", "c")
    dreamkin("dream")

    dreamkin(both, "Otto, what is my dog called?")
    assert "Biscuit" not in model.prompts()[-1]
    assert "Hello, both" in model.prompts()[-1]
    dreamkin(both, "Wren, what is my dog called?")
    assert "Biscuit" in model.prompts()[-1]


def test_a_dm_draws_on_the_group_and_the_group_never_on_the_dm(dreamkin, model):
    dreamkin("chat --user Sam", "My birthday is on the ninth of May")
    dreamkin("chat --group cafe --user Sam", "When is my birthday?", "The picnic is at Heron Lake")
    assert "ninth" not in model.prompts()[-1] + model.prompts()[-2]

    dreamkin("chat --user Sam", "Where is the picnic?")
    assert "Heron Lake" in model.prompts()[-1]
    dreamkin("chat --user Ana", "Where is the picnic?")
    assert "Heron Lake" not in model.prompts()[-1]


def test_with_the_model_down_messages_are_kept_and_the_cause_is_told_once(dreamkin, model):
    model.down = True
    error = dreamkin("chat --user Sam", "first", "second", fails=True).error
    assert "503" in error
    assert "Your message is kept" in error

    model.down = False
    assert dreamkin("chat --user Sam", "third").out == "Wren: Mm-hm.\n"
    assert model.asked[-1].last.endswith("first\nsecond\nthird")


def test_a_message_left_waiting_for_wren_is_not_answered_by_otto(dreamkin, model):
    model.down = True
    dreamkin("chat --user Sam", "for Wren alone", fails=True)
    model.down = False

    assert dreamkin("chat --user Sam --character otto", "hello").out == "Otto: Mm-hm.\n"
    assert "for Wren alone" not in model.prompts()[-1]


def test_commands_and_blank_lines_cost_nothing_and_are_not_logged(dreamkin, model):
    chat = dreamkin("chat --user Sam", "", "/why", "/HELP", "/memory", "/nonsense", "/quit", "never read").out

    for answer in (
        "/memory [about]",
        "no reply here to explain",
        "no memories here yet",
        "no /nonsense command",
    ):
        assert answer in chat
    assert model.asked == []
    assert [line["speaker"] for line in dreamkin("log --user Sam").records] == ["Wren"]  # its greeting


def test_a_models_text_cannot_command_the_terminal(dreamkin, model):
    model.reply = lambda asked: "\x1b]0;title\x07[bold]hi[/bold] :smile:"

    assert dreamkin("chat --user Sam", "hello").out == "Wren: ]0;title[bold]hi[/bold] :smile:\n"


def test_a_message_past_the_limit_is_refused_and_the_next_is_heard(dreamkin):
    chat = dreamkin("chat --user Sam", "x" * 100_001, "hello", fails=True)

    assert "100,000 characters at most" in chat.error
    assert chat.out == "Wren: Mm-hm.\n"


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("chat --character Wern", "no character called Wern. Choose from Otto, Wren"),
        ("chat --user discord:123", "Nobody called discord:123"),
        ("chat --nonsense", "No such option: --nonsense. See dreamkin chat --help."),
        ("character add", "See dreamkin character add --help."),
        ("nonsense", "See dreamkin --help."),
        ("log", "add --user NAME or --group NAME"),
        ("log --group cafe", "no group called cafe"),
        ("recall --user Sam", "--character"),
        ("run", "No platform has a token"),
    ],
)
def test_a_mistake_on_the_command_line_is_one_line(dreamkin, command, complaint):
    assert complaint in dreamkin(command, fails=True).error


def test_help_loads_none_of_the_heavy_libraries():
    script = "import sys; from dreamkin_bot.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert "Usage: dreamkin" in loaded
    assert not {"sqlalchemy", "pydantic", "numpy", "openai", "qdrant_client", "rich"} & set(loaded.split())
