import json

from dreamkin_bot.commands.admin.cards import uploads
from dreamkin_bot.commands.command import NOT_AN_ADMIN
from dreamkin_bot.runtime.installation import Installation

CARD = json.dumps({"name": "Mira", "description": "She sails the Petrel.", "first_mes": "Ahoy."}).encode()
BOOK = json.dumps(
    {"entries": {"0": {"key": ["harbour"], "content": "The harbour chain is rusted through."}}}
).encode()


async def test_an_admin_adds_edits_renames_and_removes_a_character_that_no_other_server_has(stage, model):
    async with stage.running():
        other, cafe = await stage.group(name="other"), await stage.group("Wren")
        assert await stage.upload("Sam", cafe, "mira.json", CARD) == NOT_AN_ADMIN
        assert "Added. Mira: a character" in await stage.upload("Ida", cafe, "mira.json", CARD)
        await stage.click_button("Ida", "Bring Mira here")
        await stage.say("Sam", "mira, my parrot is called Biscuit", cafe)
        assert "sails the Petrel" in model.prompts()[-1]

        assert "no character called Mira" in await stage.command(
            "Olive", "admin cast", other, characters="Mira"
        )
        assert "no character called Mira" in await stage.command("Sam", "character", name="Mira")
        assert "of its own called" in await stage.command(
            "Ida", "admin card", other, action="remove", name="Mira"
        )
        assert "is taken" in await stage.upload("Ida", other, "mira.json", CARD)
        assert "is taken" in await stage.upload("Ida", other, "mira.json", CARD, name="narrator")
        assert "Added. Vera:" in await stage.upload("Ida", other, "mira.json", CARD, name="Vera")

        await stage.command("Ida", "admin card", cafe, action="edit", name="mira")
        await stage.click_button("Ida", "Description", "She sails the Albatross.")
        assert "is taken" in await stage.click_button("Ida", "Rename", "Otto")
        await stage.command("Ida", "admin card", cafe, action="rename", name="mira")
        await stage.click_button("Ida", "Rename", "Nell Vale")
        await stage.say("Sam", "nell, are we off", cafe)
        assert stage.log()[-1] == "Nell Vale: Mm-hm."
        assert [word in model.prompts()[-1] for word in ("Albatross", "Petrel", "Biscuit")] == [
            True,
            False,
            True,
        ]

        await stage.command("Ida", "admin card", cafe, action="remove", name="Nell Vale")
        await stage.click_button("Ida", "Remove Nell Vale")
        assert await stage.say("Ana", "nell, are you there", cafe) == []
        assert "is taken" in await stage.upload("Ida", other, "mira.json", CARD, name="Nell Vale")
        assert "Added." in await stage.upload("Ida", cafe, "mira.json", CARD, name="Nell Vale")
        assert "Nell Vale" in await stage.command("Ida", "admin cast", cafe, action="add", characters="nell")
        assert "version that it replaced" in await stage.upload(
            "Ida", cafe, "mira.json", CARD, name="Nell Vale"
        )


async def test_a_server_s_card_has_no_hold_on_the_operator_s_character_of_that_name(telegram, home):
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.upload("Ida", cafe, "mira.json", CARD)
        home.characters.mkdir(exist_ok=True)
        (home.characters / "mira.toml").write_text('name = "Mira"')
        await telegram.installation.follow_changes()
        await telegram.command("Sam", "character", name="Mira")

        await telegram.command("Ida", "admin card", cafe, action="rename", name="Mira")
        assert "now called Nell" in await telegram.click_button("Ida", "Rename", "Nell")
        await telegram.say("Sam", "still you?")
        assert telegram.log()[-1] == "Mira: Mm-hm."


async def test_a_lorebook_is_known_in_its_own_server_alone_and_bad_files_are_refused(
    telegram, model, monkeypatch
):
    async with telegram.running():
        other, cafe = await telegram.group(name="other"), await telegram.group()
        assert "known to everyone" in await telegram.upload("Ida", cafe, "Port.json", BOOK)
        for where, knows in ((cafe, True), (other, False), (None, False)):
            await telegram.say("Sam", "Wren, tell me about the harbour", where)
            assert ("rusted through" in model.prompts()[-1]) is knows

        await telegram.command("Ida", "admin card", cafe, action="download", name="port")
        edited = (await telegram.files("Ida"))["port.toml"].replace(b"known_by = []", b'known_by = ["Otto"]')
        assert "Replaced. port: a lorebook with 1 lore entry, known to Otto." in await telegram.upload(
            "Ida", cafe, "port.toml", edited
        )

        refused = await telegram.upload("Ida", cafe, "notes.txt", b"shopping: eggs")
        assert "notes.txt is not a character card" in refused
        monkeypatch.setattr(uploads, "MOST_SHEETS", 1)
        assert "Remove one first" in await telegram.upload("Ida", cafe, "mira.json", CARD)
        monkeypatch.setattr(uploads, "FILE_MEGABYTES", 0)
        assert "Send a smaller one" in await telegram.upload("Ida", cafe, "mira.json", CARD)


async def test_cards_and_edited_files_reach_another_process(telegram, home):
    async with telegram.running():
        worker = Installation.open()
        await telegram.upload("Ida", await telegram.group(), "mira.json", CARD)
        home.characters.mkdir(exist_ok=True)
        for voice in ("Squeaky", "Low"):
            (home.characters / "pip.toml").write_text(f'name = "Pip"\nvoice = "{voice}"')
            await worker.follow_changes()
            assert worker.roster.get("Pip").voice == voice

        assert worker.roster.get("Mira").description == "She sails the Petrel."
        await worker.close()


async def test_another_model_in_the_settings_file_answers_with_no_restart(telegram, model, home, monkeypatch):
    monkeypatch.delenv("DREAMKIN_MODEL__NAME")
    home.config.mkdir(exist_ok=True)
    home.config_file.write_text('[model]\nname = "first"')
    async with telegram.running():
        for written in ('[model]\nname = "first"', '[model]\nname = "second"', "[model"):
            home.config_file.write_text(written)
            await telegram.installation.follow_changes()
            await telegram.say("Sam", "hello")

    assert [asked.body["model"] for asked in model.asked] == ["first", "second", "second"]


async def test_a_group_that_becomes_a_supergroup_keeps_its_cards(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.upload("Ida", cafe, "mira.json", CARD)
        await telegram.upload("Ida", cafe, "port.json", BOOK)
        moved = await telegram.new_group("cafe")
        await telegram.say("Ida", None, cafe, migrate_to_chat_id=moved.id)

        await telegram.command("Ida", "admin card", moved)
        assert telegram.buttons("Ida") == ["Mira", "port"]


async def test_a_broken_file_is_not_blamed_on_being_sent_as_a_photo(stage):
    async with stage.running():
        told = await stage.upload("Ida", await stage.group(), "mira.png", b"\x89PNG\r\n\x1a\n\0\0")
        assert "Download it again" in told
        assert "photo" not in told


async def test_a_card_that_is_sent_as_a_photo_is_asked_for_as_a_file(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.say("Ida", "/admin card add", cafe, photo=b"\xff\xd8")
        assert "Send the original as a file" in telegram.received("Ida")[-1]
