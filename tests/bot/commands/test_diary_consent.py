"""Consent to the public diary, and taking words back, on both platforms."""

from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.privacy.publishing.diary_file import read_diary
from dreamkin_memory.privacy.publishing.flags import publish
from tests.support.waiting import until


def public(stage):
    return [row.text for row in read_diary(stage.installation.memory.publisher.folder)]


def publish_everything(stage):
    installation = stage.installation
    with installation.store.writing() as db:
        for mind in read_minds(db):
            publish(db, mind, inner_gate(mind).messages(db), None, installation.clock())
    installation.memory.publisher.issue(installation.store)
    return public(stage)


async def test_a_person_allows_the_diary_in_a_group_edits_a_line_and_withdraws_from_their_dm(stage):
    async with stage.running():
        cafe = await stage.group("Wren")
        await stage.say("Sam", "This is private")
        await stage.say("Sam", "Wren, my dog is called Biscuit", cafe)
        line = stage.last
        await stage.command("Ida", "diary", cafe, choice="allow")
        assert not publish_everything(stage)

        assert "not allowed" in await stage.command("Sam", "diary", cafe)
        await stage.click_button("Sam", "Allow it here")
        assert publish_everything(stage) == ["Wren, my dog is called Biscuit", "Mm-hm."]

        stage.post_edit(line, "Wren, I have a dog")
        await until(lambda: public(stage) == ["Mm-hm."])

        assert "Took down 1" in await stage.command("Sam", "diary", choice="withdraw")
        assert not public(stage)


async def test_a_message_that_is_deleted_leaves_the_diary(discord):
    async with discord.running():
        await discord.say("Sam", "I have lupus")
        line = discord.last
        await discord.command("Sam", "diary", choice="allow")
        assert "I have lupus" in publish_everything(discord)

        discord.env.backend.delete_message(line.channel_id, line.id)
        await discord.settle()

        assert not public(discord)
