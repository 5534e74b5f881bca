async def test_anyone_in_a_group_sees_the_persona_and_only_an_admin_steers_it(stage):
    async with stage.running():
        cafe = await stage.group(cast="Wren")

        assert "Only an admin" in await stage.command("Sam", "persona", cafe, action="freeze")
        assert "stay as they are" in await stage.command("Ida", "persona", cafe, action="freeze")
        assert "Wren (frozen)" in await stage.command("Sam", "persona", cafe)
        assert "frozen" not in await stage.command("Sam", "persona")
