from datetime import UTC, datetime

from dreamkin_bot.commands.admin.audit import Action, describe_action
from dreamkin_bot.locales import catalogue
from dreamkin_memory import AuditEntry

GERMAN = """
msgid "blocked {subject}"
msgstr "sperrte {subject}"
"""


def worded(action, details):
    return describe_action(AuditEntry(1, datetime.now(UTC), "discord:1", None, action, details))


def test_an_entry_is_worded_when_it_is_read_and_an_old_one_stays_as_it_was(tmp_path, monkeypatch):
    (tmp_path / "de.po").write_text(GERMAN, encoding="utf-8")
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)

    with catalogue.using_locale("de_DE"):
        assert worded("blocked", {"subject": "{eve}", "place": "cafe"}) == "sperrte {eve} in cafe"
        assert worded("blocked {eve} in cafe", None) == "blocked {eve} in cafe"


def test_a_length_of_time_is_worded_for_its_reader():
    with catalogue.using_locale("ru"):
        assert "тишина на 1 дн. 30 мин" in worded("set_quiet", {"seconds": "88200", "place": "cafe"})
    assert worded("set_quiet", {"span": "2:00:00", "place": "cafe"}) == "set quiet for 2:00:00 in cafe"


def test_every_kind_of_action_has_words_of_its_own():
    details = dict.fromkeys(
        ("place", "subject", "setting", "names", "span", "name", "memory", "new", "command"), "x"
    )

    assert len({worded(action.value, details) for action in Action}) == len(Action)


async def test_the_log_names_people_roles_and_places_but_no_stranger(discord):
    async with discord.running():
        cafe = await discord.group()
        await discord.say("Sam", "hello", cafe)
        await discord.say("Ana", "hello")
        await discord.command("Ida", "admin moderator", cafe, who="Admins")
        await discord.command("Ida", "admin quiet", cafe, duration="off")
        for name in ("Sam", "Ana"):
            await discord.command("Ida", "admin block", cafe, who=discord.account(name))

        log = await discord.command("Ida", "admin audit", cafe)
        assert f"Ida ({discord.account('Ida')}) made @admins a moderator in {cafe.name}" in log.replace(
            "#", ""
        )
        assert "ended the quiet" in log
        assert "blocked Sam" in log
        assert "Ana" not in log


async def test_a_name_that_a_role_and_a_person_share_appoints_neither(discord):
    async with discord.running():
        cafe = await discord.group()
        assert "discord:123" in await discord.command("Ida", "admin moderator", cafe, who="nobody")
        await discord.say("Sam", "hello", cafe, alias="admins")
        assert "Give a mention" in await discord.command("Ida", "admin moderator", cafe, who="@admins")
