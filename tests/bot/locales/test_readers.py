import pytest

from dreamkin_bot.locales.catalogue import TRANSLATED, in_locale, read_locale, using_locale
from dreamkin_bot.locales.helplines import crisis_contacts
from dreamkin_bot.locales.readers import best_locale
from dreamkin_bot.platforms.telegram import menus
from dreamkin_bot.runtime.worker import CANNOT_ANSWER
from dreamkin_memory import Locales
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("typed", "locale"),
    [
        ("pt-br", "pt_BR"),
        ("zh-hans", "zh"),
        ("es-419", "es_419"),
        (" RU ", "ru"),
        ("espanol", "es"),
        ("German", "de"),
        ("日本語", "ja"),
        ("английский", "en_GB"),
        ("de-../../x", "de"),
        ("it", None),
        ("", None),
    ],
)
def test_a_locale_is_read_from_a_tag_or_a_name(typed, locale):
    assert read_locale(typed) == locale


def test_a_choice_outranks_a_report_and_what_is_public_follows_the_server():
    assert best_locale(None, Locales("ja", "de"), Locales("ru", "fr")) == "ja"
    assert best_locale(None, Locales("ja", "de"), Locales("ru", "fr"), public=True) == "ru"
    assert best_locale("es", Locales(None, "de"), Locales(None, "fr")) == "es"
    assert best_locale(None, Locales(None, "de"), Locales(None, "fr")) == "de"
    assert best_locale(None, Locales(None, "it"), Locales(None, "fr")) == "fr"


def test_crisis_contacts_add_the_lines_of_the_reader_s_language_to_the_operator_s():
    with using_locale("ru"):
        assert all(each in crisis_contacts(None, "GB") for each in ("116 123", "Россия", "989-50-50"))
        assert crisis_contacts(None, "RU").count("989-50-50") == 1


async def test_a_choice_of_language_reaches_commands_greetings_and_what_a_worker_says(stage, model):
    async with stage.running():
        assert "сделан моделью" in await stage.command("Sam", "language", language="Русский")
        assert "Я Рен" in await stage.command("Sam", "help")
        assert "I'm Wren" in await stage.command("Ana", "help")

        cafe = await stage.group()
        await stage.command("Ida", "admin language", cafe, language="Русский")
        assert "будут слушать" in await stage.command("Ida", "admin quiet", cafe)

        model.down = True
        assert await stage.say("Sam", "привет") == [in_locale("ru", CANNOT_ANSWER)] != [CANNOT_ANSWER]


async def test_telegram_is_given_a_menu_in_each_language(telegram, monkeypatch):
    monkeypatch.setattr(menus, "TRANSLATED", TRANSLATED)
    async with telegram.running():
        russian = await until(lambda: telegram.api.descriptions.get("ru"))

    assert russian["help"] == "Что здесь можно делать"
    assert telegram.api.descriptions[None]["help"] == "See what you can do here"


async def test_discord_is_given_descriptions_in_each_language_within_its_limits(discord):
    async with discord.running():
        (sent,) = [each.json for each in discord.env.http_requests if each.path.endswith("/commands")]

    def size(part):
        described = [part.get("description", ""), *part.get("description_localizations", {}).values()]
        names = [part["name"], *(part.get("name_localizations") or {}).values()]
        own = max(map(len, names)) + max(map(len, described)) + len(str(part.get("value", "")))
        return own + sum(map(size, (*part.get("options", ()), *part.get("choices", ()))))

    commands = {each["name"]: each for each in sent}
    assert commands["help"]["description_localizations"]["ru"] == "Что здесь можно делать"
    assert commands["Forget"]["name_localizations"]["ru"] == "Забыть"
    pause = commands["privacy"]["options"][0]["choices"][1]
    assert (pause["value"], pause["name_localizations"]["ru"]) == ("pause", "приостановить (pause)")
    assert max(map(size, sent)) <= 8000
    assert len(commands["admin"]["options"]) <= 25
