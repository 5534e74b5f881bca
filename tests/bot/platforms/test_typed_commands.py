import pytest

from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.chat_sections import AccessSettings
from dreamkin_bot.platforms.typed_commands import read_command


@pytest.mark.parametrize(
    ("line", "command", "arguments"),
    [
        ("/ADMIN Memory show 12", "admin memory", {"action": "show", "about": "12"}),
        (
            "/admin_memory@bot the dog character: Otto",
            "admin memory",
            {"about": "the dog", "character": "Otto"},
        ),
        ('/admin memory place:"book club"', "admin memory", {"place": "book club"}),
        (
            "/whisper “Mary Ann” it's “a”\nsecret",
            "whisper",
            {"character": "Mary Ann", "text": "it's “a”\nsecret"},
        ),
        ("/timezone where:New York", "timezone", {"where": "New York"}),
        ("/admin", "admin", {}),
    ],
)
def test_a_command_is_read_as_people_type_it(line, command, arguments):
    invocation = read_command(None, line, SIGNATURES)

    assert (invocation.command, invocation.arguments) == (command, arguments)


@pytest.mark.parametrize(
    "typed", ["Discord:1, telegram: 2", '["discord:1","telegram:2"]', ["discord:1", "telegram:2"]]
)
def test_accounts_can_be_listed_in_any_usual_way(typed):
    assert AccessSettings(operators=typed).operators == ("discord:1", "telegram:2")


def test_the_terminal_offers_the_same_commands_and_numbers_their_buttons(dreamkin, model):
    dreamkin("chat --user Sam", "I am moving to Leeds", "/character", "/1", "Hello")
    assert model.prompts()[-1].startswith("You are Otto")

    chat = dreamkin(
        "chat --group cafe --user Sam", "/share", "/1", "/7", "Any news?", "/admin cast add Otto", "Otto?"
    ).out

    assert "/1 Share 1" in chat
    assert "offered no /7" in chat
    assert chat.endswith("Otto: Mm-hm.\n")
    assert ["Leeds" in prompt for prompt in model.prompts()[-2:]] == [True, False]
