"""Who may shape a group's memory, on both platforms."""


async def test_in_a_group_people_change_only_their_own_words_and_only_admins_teach(stage, model):
    async with stage.running():
        cafe = await stage.group("Wren")
        await stage.say("Sam", "Wren, my dog is called Biscuit", cafe)
        await stage.dream()

        assert "someone else's words" in await stage.command("Ana", "forget", cafe, about="Biscuit")
        assert "to someone else" in await stage.command("Ana", "retry", cafe)
        assert "nothing here to forget" in await stage.command("Ana", "forget", cafe, about="everything")
        assert "only an admin" in await stage.command("Sam", "feedback", cafe, verdict="lesson", text="Shout")
        assert "will recall" in await stage.command("Ida", "feedback", cafe, verdict="lesson", text="Whisper")

        await stage.say("Ana", "Wren, hello", cafe)
        assert "You were taught" in model.prompts()[-1]
        await stage.say("Sam", "Should I whisper?")
        assert "You were taught" not in model.prompts()[-1]

        assert "someone else's words" in await stage.command("Sam", "forget", cafe, about="whisper")
        await stage.command("Sam", "forget", cafe, about="Biscuit")
        assert "Erased" in await stage.click_button("Sam", "Erase all of this")
        assert "Biscuit" not in str(stage.log())
