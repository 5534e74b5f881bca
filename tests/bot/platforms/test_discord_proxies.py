from dataclasses import replace
from types import SimpleNamespace as Stub

import pytest

from dreamkin_bot.platforms.discord import proxies
from dreamkin_memory import Consent
from dreamkin_memory.gate import transcript


def lines(discord):
    with discord.installation.store.reading() as db:
        return [line for line, _ in transcript(db)]


@pytest.mark.parametrize("slow", [False, True], ids=["at once", "after the reply"])
async def test_a_proxied_message_is_heard_once_and_its_sender_can_edit_and_erase_it(discord, slow):
    async with discord.running():
        cafe = await discord.group()
        await discord.say("Sam", "back in a minute", cafe)

        assert await discord.say_as("Sam", "Kestrel", "Wren, I hid the map", cafe, slow=slow) == ["Mm-hm."]
        assert discord.log()[1:] == ["Kestrel: Wren, I hid the map", "Wren: Mm-hm."]
        assert lines(discord)[0].speaker.person == lines(discord)[1].speaker.person

        discord.post_edit(discord.last, "Wren, I hid the key")
        await discord.settle()
        assert "Kestrel: Wren, I hid the key" in discord.log()

        await discord.command("Sam", "forget", cafe, about="everything")
        await discord.click_button("Sam", discord.buttons("Sam")[0])
        assert discord.log() == []


async def test_in_a_story_a_proxy_s_name_is_the_player_s(discord):
    async with discord.running():
        cafe = await discord.group("Wren")
        await discord.command("Ida", "story new", cafe, name="Voyage")
        await discord.command("Sam", "story player", cafe, who="Bosun")
        await discord.say("Sam", "I haul the rope", cafe)
        await discord.say_as("Sam", "Kestrel", "I climb the mast", cafe)

        moves = [line.speaker for line in lines(discord) if line.text.startswith("I ")]
        assert [each.name for each in moves] == ["Bosun", "Kestrel"]
        assert moves[0].person == moves[1].person


async def test_a_proxy_is_no_way_past_a_pause_or_a_block_and_an_unknown_sender_is_never_remembered(
    discord, configure
):
    configure(groups__hear_bots=True)
    async with discord.running():
        cafe = await discord.group()
        await discord.command("Sam", "privacy", cafe, choice="pause")
        await discord.command("Ida", "admin block", cafe, who=discord.account("Ben"))

        await discord.say_as("Sam", "Kestrel", "I hid the map", cafe)
        assert await discord.say_as("Ben", "Rook", "Wren, hello", cafe) == []
        await discord.say("Ana", "the tide is out", cafe)
        discord.post_by_webhook("Feed", "high tide at six", cafe)
        await discord.settle()

        assert [(line.speaker.name, line.consent) for line in lines(discord)] == [
            ("Kestrel", Consent.WITHHELD),
            ("Ana", Consent.GIVEN),
            ("Feed (a bot)", Consent.WITHHELD),
        ]


@pytest.mark.parametrize(
    ("authors", "deleted", "sender"), [([7], [], None), ([7, 8], [0, 1], None), ([7, 8], [1], 8)]
)
async def test_words_are_traced_only_to_the_one_person_whose_message_was_deleted(
    monkeypatch, authors, deleted, sender
):
    monkeypatch.setattr(proxies, "_DELETION_SECONDS", 0.01)
    seen, channel = proxies.Proxies(), Stub(id=1)
    for number, author in enumerate(authors):
        seen.note(Stub(id=number, content="k: hello", channel=channel, author=Stub(id=author)))
    for number in deleted:
        seen.note_deletion(number)
    copy = Stub(content="hello", channel=channel, webhook_id=5)

    repost = await seen.trace(copy, seen.candidates(copy))

    assert (repost and repost.original.message.author.id) == sender


async def test_codes_previews_and_a_forum_post_s_title_are_put_into_words(discord):
    async with discord.running():
        cafe = await discord.group()
        preview = {"title": "Herons return", "description": "Nine pairs nest"}
        await discord.say("Sam", "look <:blobwave:123456789012345678> <t:0:R>", cafe, embeds=[preview])

        assert discord.log() == [
            "Sam: look :blobwave: 1970-01-01 00:00 UTC\n[preview: Herons return. Nine pairs nest]"
        ]

        forum, sam = discord.guild.create_forum_channel("ideas"), discord.users["Sam"].id
        post = discord.env.backend.create_thread(forum.id, "Picnic plans", sam)
        await discord.settle()
        await discord.command("Olive", "admin place", forum.threads[0], action="on", value="all")
        starter = discord.env.backend.create_message(post.id, sam, "who is in", broadcast=False)
        discord.env.backend.announce_message_create(replace(starter, id=post.id))  # it has its post's id
        await discord.settle()
        assert discord.log()[-1] == "Sam: [post: Picnic plans]\nwho is in"


async def test_a_webhook_s_answer_links_to_a_question_that_is_buried_and_the_bot_s_own_replies_to_it(discord):
    async with discord.running():
        cafe = await discord.group()
        asked = discord.post("Sam", "Wren, is it raining", cafe)
        discord.post("Ana", "anyone for lunch", cafe)
        await discord.settle()
        assert discord.received(cafe)[-1].endswith(f"/{cafe.id}/{asked.id}\nMm-hm.")

        (hook,) = await discord.platform.get_channel(cafe.id).webhooks()
        await hook.delete()
        await discord.say("Sam", "Wren, and now", cafe)
        assert discord.last_reply(cafe).reference.message_id == discord.last.id


@pytest.mark.parametrize("slow", [False, True], ids=["at once", "after the reply"])
async def test_no_notice_says_who_is_behind_a_proxy(discord, configure, slow):
    configure(privacy__consent="ask", safety__notices=True)
    async with discord.running():
        cafe = await discord.group()
        await discord.say_as("Ana", "Luna", "wren hello", cafe, slow=slow)
        await discord.say("Ana", "back in a minute", cafe)
        await discord.command("Ida", "privacy", cafe, choice="remember")
        await discord.command("Ida", "remember", cafe, text="Luna is afraid of the dark")
        await discord.command("Ana", "contest", cafe)
        await discord.click_button("Ana", "Take down 1")

        shown = "\n".join(discord.received(cafe))
        assert "you are talking to an AI" in shown
        assert "a note about Luna" in shown
        assert "Luna has taken down" in shown
        assert "Ana" not in shown
