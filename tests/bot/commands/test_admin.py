"""Who is let in, and what admins can see and do, on every platform."""

import re

from dreamkin_bot.commands.command import NOT_AN_ADMIN


async def test_a_stranger_is_told_their_id_once_and_costs_nothing_until_allowed(stage, model):
    async with stage.running():
        (refusal,) = await stage.say("Eve", "hello")
        assert stage.account("Eve") in refusal
        assert await stage.say("Eve", "hello?") == []
        assert await stage.command("Eve", "memory") == refusal
        assert await stage.command("Sam", "admin allow", who=stage.account("Eve")) == NOT_AN_ADMIN
        assert (model.asked, stage.log()) == ([], [])

        await stage.command("Olive", "admin allow", who=stage.account("Eve"))
        assert await stage.say("Eve", "hello") == ["Mm-hm."]
        await stage.command("Olive", "admin block", who=stage.account("Eve"))
        assert await stage.say("Eve", "still there?") == []


async def test_a_place_is_deaf_until_the_operator_switches_it_on_and_that_lets_its_members_in(stage, model):
    async with stage.running():
        cafe = await stage.new_group("cafe")
        assert await stage.say("Sam", "Wren, hello", cafe) == []
        assert "not switched on" in await stage.command("Ida", "admin place", cafe, action="on")
        assert "not switched on" in (await stage.say("Sam", "hello", cafe, mention=True))[0]
        assert (model.asked, stage.log()) == ([], [])

        assert "switched on" in await stage.command("Olive", "admin place", cafe, action="on")
        assert await stage.say("Ben", "Wren, hello", cafe)
        assert await stage.say("Ben", "hello in private") == ["Mm-hm."]

        assert "blocked in this server" in await stage.command("Ida", "admin block", cafe, who="ben")
        assert await stage.say("Ben", "Wren, let me in", cafe) == []
        assert "private" in (await stage.say("Ben", "let me in here, then"))[0]
        await stage.command("Ida", "admin place", cafe, action="off")
        assert await stage.say("Sam", "Wren, let me in", cafe) == []
        assert not any("let me in" in line for line in stage.log())


async def test_someone_who_has_been_shut_out_can_still_erase_what_they_said(stage, model):
    async with stage.running():
        cafe = await stage.group(cast="Wren")
        await stage.say("Sam", "My cat is called Pickle")
        await stage.say("Sam", "My dog is called Biscuit", cafe)
        await stage.command("Ida", "admin place", cafe, action="off")
        await stage.command("Olive", "admin block", who=stage.account("Sam"))
        assert "blocked" in await stage.command("Sam", "memory")
        assert "private" in await stage.command("Eve", "privacy")

        for where, name in (((cafe,), "Biscuit"), ((), "Pickle")):
            assert name in str(stage.log())
            await stage.command("Sam", "privacy", *where, choice="withdraw")
            assert "Erased" in await stage.click_button("Sam", "Erase it all")
            assert name not in str(stage.log())


async def test_an_admin_inspects_edits_pins_and_erases_a_memory_and_all_of_it_is_audited(stage, model):
    async with stage.running():
        cafe = await stage.group(cast="Wren")
        await stage.say("Sam", "My cat is called Pickle")
        await stage.say("Sam", "My dog is called Biscuit", cafe)
        assert "Dreamt 1 scene" in await stage.command("Ida", "admin dream", cafe)
        assert not any("Pickle" in prompt for prompt in model.prompts("dream"))
        assert "Last dream" in await stage.command("Ida", "admin health", cafe)
        await stage.command("Ida", "admin persona", cafe)
        assert "stay as they are" in await stage.click_button("Ida", "Freeze")
        await stage.dream()
        assert await stage.command("Ana", "admin memory", cafe) == NOT_AN_ADMIN

        listing = await stage.command("Ida", "admin memory", cafe, character="Wren")
        assert stage.was_private("Ida")
        assert "Pickle" not in listing
        number = re.search(r"(#\d+): Sam has a dog", listing)[1]
        assert "“My dog is called Biscuit”" in await stage.click_button("Ida", number)
        edited = await stage.click_button("Ida", "This has changed", "Sam has a dog named Bisquit.")
        number = re.search(r"#\d+", edited)[0]
        assert "pinned" in await stage.command("Ida", "admin memory", cafe, action="pin", about=number)
        shown = await stage.command("Ida", "admin memory", cafe, action="show", about=number)
        assert "Before that:\n• Sam has a dog named Biscuit" in shown
        await stage.click_button("Ida", "Erase")
        assert "erased" in await stage.click_button("Ida", "Erase it")
        assert "Bisquit" not in await stage.command("Ida", "admin memory", cafe)

        audit = await stage.command("Ida", "admin audit", cafe)
        for verb in ("listed", "viewed", "wrote", "pinned", "erased", "used freeze"):
            assert f"Ida ({stage.account('Ida')}) {verb}" in audit
        assert "Bis" not in audit

        sams_dms = {"place": stage.account("Sam")}
        assert "no place called" in await stage.command("Ida", "admin memory", cafe, **sams_dms)
        private = re.search(
            r"(#\d+): Sam has a cat", await stage.command("Olive", "admin memory", **sams_dms)
        )[1]
        assert "no memory" in await stage.command("Ida", "admin memory", cafe, action="show", about=private)


async def test_pages_turn_until_the_right_to_read_them_is_lost(stage):
    async with stage.running():
        cafe = await stage.group(cast="Wren")
        for _ in range(14):
            await stage.command("Ida", "admin quiet", cafe, duration="off")
        await stage.command("Ida", "admin audit", cafe)
        assert "set on" in await stage.click_button("Ida", "Older")

        await stage.command("Ida", "admin audit", cafe)
        await stage.demote("Ida", cafe)
        assert await stage.click_button("Ida", "Older") == NOT_AN_ADMIN
