import pytest

from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.locales.catalogue import TRANSLATED, in_locale
from dreamkin_bot.locales.option_words import read_word
from dreamkin_bot.platforms.typed_commands import read_command


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_choice_can_be_typed_as_it_is_translated(language):
    for option in (option for each in SIGNATURES for option in each.options):
        words = [*option.choices, *option.words]
        assert [read_word(in_locale(language, word).upper(), words) for word in words] == words


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("/admin cast добавить отто", {"action": "add", "characters": "отто"}),
        ("/persona por que 3", {"action": "why", "change": "3"}),
        ("/story state где: в таверне", {"part": "where", "text": "в таверне"}),
        ("/persona character:otto", {"character": "otto"}),
    ],
)
def test_a_choice_in_any_language_is_told_from_what_follows_it(line, arguments):
    assert read_command(None, line, SIGNATURES).arguments == arguments


async def test_everything_can_be_forgotten_in_any_language(stage):
    async with stage.running():
        await stage.say("Sam", "все хорошо")
        for word in ("all", "все", "Всё!", "todo", "tudo", "tout", "alles", "全部", "すべて"):
            assert "all of our private talk" in await stage.command("Sam", "forget", about=word)
        assert "all of our private talk" not in await stage.command("Sam", "forget", about="все хорошо")


async def test_a_place_is_set_up_in_russian(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        assert "speak here again" in await telegram.command("Ida", "admin quiet", cafe, duration="выкл")
        assert "switched off" in await telegram.command("Ida", "admin place", cafe, action="выключить всё")


async def test_help_and_a_mistyped_command_are_explained_in_the_reader_s_language(telegram, configure):
    configure(language="ru")
    async with telegram.running():
        assert "/forget [о чём]" in await telegram.command("Sam", "help")
        assert (await telegram.command("Sam", "admin cats")).startswith("После /admin должно идти")
