"""Consent to the public diary, and taking words back, on both platforms."""

from dreamkin_bot.diary.edition import read_edition
from dreamkin_bot.publishing.flags import publish
from dreamkin_memory.access import inner_gate
from dreamkin_memory.minds import read_minds


async def test_a_person_allows_the_diary_in_a_group_and_withdraws_from_their_dm(stage):
    async with stage.running():
        store, press = stage.installation.store, stage.installation.press

        def publish_everything():
            with store.writing() as db:
                for mind in read_minds(db):
                    publish(db, mind, inner_gate(mind).messages(db), None, stage.installation.clock())
            press.issue(store)
            return [row.text for row in read_edition(press.folder)]

        cafe = await stage.group("Wren")
        await stage.say("Sam", "Wren, my dog is called Biscuit", cafe)
        await stage.say("Sam", "This is private")
        await stage.command("Ida", "diary", cafe, choice="allow")
        assert not publish_everything()

        assert "not allowed" in await stage.command("Sam", "diary", cafe)
        await stage.press("Sam", "Allow it here")
        assert publish_everything() == ["Wren, my dog is called Biscuit", "Mm-hm."]

        assert "Took down 2" in await stage.command("Sam", "diary", choice="withdraw")
        assert not read_edition(press.folder)
