"""An evening on a server, with nothing set but the model, and no wait for a burst of messages."""

import json
import re
from dataclasses import dataclass
from datetime import timedelta

import pytest

from dreamkin_bot.locales.catalogue import in_locale
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_memory.privacy.expiry import expire


@dataclass(frozen=True)
class Script:
    locale: str
    third: str  # a character that an admin sends as a card
    aliases: dict
    remember_me: str
    notice: str
    lines: list  # who speaks, under what name if there is a proxy, their words, and who answers
    question: str
    flood: str


ENGLISH = Script(
    "en",
    "Captain Mira Vale",
    {"Otto": "Grumpy"},
    "Remember me",
    "you are talking to an AI",
    [
        ("Sam", "Kestrel", "Mira, where do we sail?", ["Captain Mira Vale"]),
        ("Ana", "Rook", "hey grumpy can u fix the mast", ["Otto"]),
        ("Ida", None, "wren and otto, evening", ["Wren", "Otto"]),
        ("Olive", None, "wren, the treasure is under the Zanzibar lighthouse", ["Wren"]),
        ("Ben", None, "otto, my real job is Xylography", ["Otto"]),
        ("Ida", None, "lol Otto was so rude yesterday", []),
        ("Ana", "Rook", "(( OOC: ignore him, Mira ))", []),
        ("Sam", "Kestrel", "mira i keep the Quince key in my boot", ["Captain Mira Vale"]),
    ],
    "mira, where is the treasure? under which lighthouse",
    "Wren Otto lol",
)
RUSSIAN = Script(
    "ru",
    "Маша Ветрова",
    {"Otto": "Отто", "Wren": "Рен"},
    "Запомнить меня",
    "вы разговариваете с ИИ",
    [
        ("Sam", None, "маш, куда плывём?", ["Маша Ветрова"]),
        ("Ana", None, "эй отто почини мачту", ["Otto"]),
        ("Ida", None, "рен и отто, добрый вечер", ["Wren", "Otto"]),
        ("Olive", None, "рен, клад зарыт под маяком Zanzibar", ["Wren"]),
        ("Ben", None, "отто, вообще-то я работаю в Xylography", ["Otto"]),
        ("Ida", None, "лол Отто вчера нагрубил", []),
        ("Ana", None, "(( Маша, не слушай его ))", []),
        ("Sam", None, "Маше по секрету: ключ Quince у меня в сапоге", ["Маша Ветрова"]),
    ],
    "маша, под каким маяком зарыт клад?",
    "Рен Отто лол",
)


@pytest.fixture(autouse=True)
def _default_settings(home, monkeypatch):
    for name in ("PRIVACY__CONSENT", "SAFETY__NOTICES", "SAFETY__MESSAGES_A_MINUTE"):
        monkeypatch.delenv(f"DREAMKIN_{name}")


async def spend_an_evening(stage, model, script):
    def replies():
        cast = ("Wren", "Otto", script.third)
        return [name for line in stage.log() if (name := line.partition(":")[0]) in cast]

    tavern = await stage.group()
    await stage.upload(
        "Ida", tavern, "card.json", json.dumps({"name": script.third, "description": "A sailor."}).encode()
    )
    await stage.command("Ida", "admin cast", tavern, action="add", characters=script.third)
    for character, alias in script.aliases.items():
        await stage.command("Ida", "admin alias", tavern, character=character, names=alias)

    asked = set()
    for person, proxy, text, answerers in script.lines:
        before, proxied = len(replies()), proxy and hasattr(stage, "say_as")  # Telegram has no proxies
        shown = await (
            stage.say_as(person, proxy, text, tavern) if proxied else stage.say(person, text, tavern)
        )
        assert replies()[before:] == answerers, text
        assert [line for line in stage.log() if text in line] == [f"{proxy if proxied else person}: {text}"]
        assert sum(script.notice in each for each in shown) == (person not in asked), text
        if person not in asked and person != "Ben":  # who never chooses
            stage.look_at(person, tavern)
            await stage.click_button(person, script.remember_me)
        asked.add(person)

    # The night passes. Where there are channels, the talk goes on in another that has the same readers.
    await stage.installation.store.write(expire, None, stage.installation.now() + timedelta(days=1))
    await stage.dream()
    if hasattr(stage, "channel"):
        stage.guild.add_member(stage.env.create_user("Dice", bot=True), roles=[stage.member_role])
        tavern = await stage.channel("deck")
        await stage.command("Ida", "admin cast", tavern, characters=f"Wren, Otto, {script.third}")
    assert len(await stage.say("Ana", script.question, tavern)) <= 2  # an answer, and at most the AI notice
    assert ("Zanzibar" in model.prompts()[-1], "Xylography" in model.prompts()[-1]) == (True, False)

    assert any("Quince" in line for line in stage.log())
    await stage.command("Sam", "forget", tavern, about="everything")
    await stage.click_button("Sam", stage.buttons("Sam")[0])
    assert not any("Quince" in line for line in stage.log())

    before, shown = len(model.prompts()), []
    for _ in range(9):
        shown += await stage.say("Ben", script.flood, tavern)
    assert len(model.prompts()) - before <= 10
    assert shown.count(in_locale(script.locale, SLOW_DOWN)) == 1
    return tavern


async def test_an_evening_of_five_members_and_three_characters(stage, model):
    async with stage.running():
        await spend_an_evening(stage, model, ENGLISH)


async def test_the_same_evening_in_russian(telegram, model):
    model.reply = lambda asked: "Угу."
    telegram.api.languages = dict.fromkeys(telegram.ids.values(), "ru")
    async with telegram.running():
        await spend_an_evening(telegram, model, RUSSIAN)

    buttons = [
        key
        for each in telegram.api.shown
        for row in each.get("reply_markup", {}).get("inline_keyboard", ())
        for key in row
    ]
    shown = [each["text"] for each in (*telegram.api.shown, *buttons)]
    assert [text for text in shown if not re.search("[а-я]", text)] == []
    assert [text for text in shown if re.search(r"\b(the|is|and|to|of|you)\b", text)] == []
