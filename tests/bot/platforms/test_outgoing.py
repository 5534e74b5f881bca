"""Reactions, audio and edits reach each platform as what they are."""

from dreamkin_bot.platforms.outgoing import OutgoingAudio, OutgoingReaction, OutgoingText
from dreamkin_bot.platforms.signatures import File
from dreamkin_memory import Address

SOUND = File("voice.ogg", b"OggS sound")


async def send_one_of_each(stage, place):
    sent = await stage.platform.send(OutgoingText(place, "first words", "Wren"))
    await stage.platform.send(OutgoingText(place, "other **words**", "Wren", replaces=sent))
    await stage.platform.send(OutgoingReaction(place, sent, "👍"))
    await stage.platform.send(OutgoingAudio(place, SOUND))
    return sent


async def test_on_telegram(telegram):
    async with telegram.running():
        await telegram.talk("Sam", "hi")
        sent = await send_one_of_each(telegram, Address("telegram", str(telegram.ids["Sam"])))

    edited = telegram.api.sent[-1]
    assert (edited["text"], [each["type"] for each in edited["entities"]]) == ("other words", ["bold"])
    assert telegram.api.reactions == [(int(sent), "👍")]
    assert telegram.api.documents == {SOUND.name: SOUND.data}


async def test_on_discord(discord):
    async with discord.running():
        await discord.talk("Sam", "hi")
        channel = discord.users["Sam"].dm_channel
        await send_one_of_each(discord, Address("discord", str(channel.id)))
        await discord.settle()

        edited, spoken = channel.history()[-2:]
        assert (edited.content, [each.emoji for each in edited.reactions]) == ("other **words**", ["👍"])
        assert [each.filename for each in spoken.attachments] == [SOUND.name]
