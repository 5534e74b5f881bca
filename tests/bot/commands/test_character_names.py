import json


async def test_a_list_of_characters_is_read_as_it_is_typed_in_any_language(telegram):
    async with telegram.running():
        cafe = await telegram.group("Wren")
        for typed in (
            "отто рен",
            "オットー、レン",
            "オットーとレン",
            "otto y wren",
            "Otto, and Wren",
            "奥托和芮恩",
        ):
            assert "Otto, Wren." in await telegram.command("Ida", "admin cast", cafe, characters=typed)
        assert "called bob." in await telegram.command("Ida", "admin cast", cafe, characters="otto und bob")

        await telegram.command("Ida", "story new", cafe)
        assert "scene: Otto." in await telegram.command("Sam", "story cast", cafe, characters="отто")
        assert "talking with Otto" in await telegram.command("Sam", "character", name="отто")


async def test_a_first_name_or_an_alias_names_a_character_in_every_command(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        card = json.dumps({"name": "Иван Петров", "description": "Кузнец.", "first_mes": "Привет."})
        await telegram.upload("Ida", cafe, "ivan.json", card.encode())
        await telegram.command("Ida", "admin cast", cafe, text="add иван")
        assert "Иван Петров also answers to кузя" in await telegram.command(
            "Ida", "admin alias", cafe, text="иван кузя"
        )

        for name in ("иван", "иван петров", "кузя,", "ване"):
            told = await telegram.command("Sam", "whisper", cafe, text=f"{name} это секрет")
            assert told.startswith("Иван Петров, to you alone")
        assert telegram.log().count("Sam: это секрет") == 4

        for typed in ("otto", "show отто", "character:otto"):
            assert (await telegram.command("Sam", "persona", cafe, text=typed)).startswith("Otto")
        assert (await telegram.command("Ida", "admin persona", cafe, text="иван петров")).startswith("Иван")


async def test_what_is_meant_for_one_character_does_not_reach_another_with_a_longer_name(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        for name in ("Mira", "Mirabel"):
            card = json.dumps({"name": name, "description": "A sailor.", "first_mes": "Ahoy."})
            await telegram.upload("Ida", cafe, f"{name}.json", card.encode())
        await telegram.command("Ida", "admin cast", cafe, text="set mirabel otto")
        assert "Name who" in await telegram.command("Sam", "whisper", cafe, text="mira its a secret")

        await telegram.command("Ida", "admin card", cafe, text="remove mira")
        preview = telegram.api.shown[-1]
        for _ in range(2):
            token = preview["reply_markup"]["inline_keyboard"][0][0]["callback_data"]
            telegram.api.click_button(telegram.ids["Ida"], "Ida", preview, token)
            await telegram.settle()
        await telegram.command("Ida", "admin card", cafe)
        assert telegram.buttons("Ida") == ["Mirabel"]
