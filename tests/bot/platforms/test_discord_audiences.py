"""A server behind a Member role, as its owner changes it."""

import discord as library
from simcord.backend.models import Overwrite

VIEW = library.Permissions(view_channel=True)
ASK = "wren, where is the picnic?"


async def recalled(discord, model, where, name="Ana"):
    await discord.say(name, ASK, where)
    return "heron" in model.prompts()[-1]


async def test_other_bots_a_troll_and_losing_sight_of_a_channel_change_nothing(discord, model, configure):
    configure(privacy__consent="ask")
    async with discord.running():
        cafe, backend = await discord.group(cast="Wren"), discord.env.backend
        garden = await discord.channel("garden")
        await discord.command("Sam", "privacy", garden, choice="remember")
        await discord.say("Sam", "the picnic is at heron lake", cafe)

        backend.create_role(discord.guild.id, "Music bot", permissions=VIEW.value, managed=True)
        backend.set_overwrite(
            cafe.id, Overwrite(discord.env.create_user("Dice", bot=True).id, 1, VIEW.value, 0)
        )
        backend.set_overwrite(cafe.id, Overwrite(discord.users["Ben"].id, 1, 0, VIEW.value))
        await discord.settle()
        backend.delete_overwrite(cafe.id, discord.users["Ben"].id)
        await discord.settle()
        shown = await discord.platform.http.get_channel(cafe.id)
        denied = [{"id": str(discord.guild.id), "type": 0, "allow": "0", "deny": str(VIEW.value)}]
        for channel in (
            shown | {"name": "___hidden___", "flags": 1 << 17, "permission_overwrites": denied},
            shown,
        ):
            discord.platform._connection.parse_channel_update(channel)
            await discord.settle()

        assert await recalled(discord, model, cafe, "Sam")
        assert discord.received(cafe)[-1:] == ["Mm-hm."]
        assert not any("changed" in each or "Remember me" in each for each in discord.received(cafe))


async def test_a_channel_opened_to_guests_is_held_and_carried_over_after_a_preview(discord, model):
    async with discord.running():
        cafe, backend = await discord.group(cast="Wren"), discord.env.backend
        garden = await discord.channel("garden")
        await discord.say("Sam", "the picnic is at heron lake", cafe)
        await discord.say("Sam", "the picnic budget is ninety pounds", garden)
        assert "• cafe and garden" in await discord.command("Ida", "admin circles", cafe)

        guests = discord.guild.create_role("Guest")
        backend.set_overwrite(cafe.id, Overwrite(guests.id, 0, VIEW.value, 0))
        await discord.settle()
        assert "Who can read cafe has changed" in discord.received(cafe)[-1]
        assert not await recalled(discord, model, cafe)

        discord.look_at("Ana", cafe)
        assert "for the admins" in await discord.click_button("Ana", "Preview carrying it over")
        discord.look_at("Ida", cafe)
        assert "1 message is held" in await discord.click_button("Ida", "Preview carrying it over")
        assert not await recalled(discord, model, cafe)
        await discord.click_button("Ida", "Carry it over")
        assert await recalled(discord, model, cafe)
        assert "ninety" not in model.prompts()[-1]

        await discord.say("Sam", "whats the picnic budget")
        assert "ninety" in model.prompts()[-1]
        backend.remove_member_role(discord.guild.id, discord.users["Sam"].id, discord.member_role.id)
        backend.add_member_role(discord.guild.id, discord.users["Sam"].id, guests.id)
        await discord.say("Sam", "whats the picnic budget")
        assert "ninety" not in model.prompts()[-1]


async def test_forgetting_reaches_all_that_could_be_carried_over_and_a_blocked_admin_cannot_carry(discord):
    async with discord.running():
        cafe, garden = await discord.group(cast="Wren"), await discord.channel("garden")
        await discord.say("Sam", "the picnic is at heron lake", garden)
        await discord.say("Ana", "i will bring plums", garden)
        guests = discord.guild.create_role("Guest")
        for channel in (cafe, garden):
            discord.env.backend.set_overwrite(channel.id, Overwrite(guests.id, 0, VIEW.value, 0))
        await discord.settle()

        assert "was not searched" in await discord.command("Sam", "forget", cafe, about="heron lake")
        await discord.command("Sam", "forget", cafe, about="everything")
        await discord.click_button("Sam", "Erase all I have said")
        assert discord.log() == ["Ana: i will bring plums"]

        assert "1 message is held" in await discord.command("Ida", "admin circles", cafe, action="carry")
        await discord.command("Olive", "admin block", cafe, who=discord.account("Ida"))
        assert "for the admins" in await discord.command("Ida", "admin circles", cafe, action="carry")


async def test_a_deleted_place_is_withheld_even_if_the_bot_was_down_and_an_admin_can_keep_it(discord, model):
    async with discord.running():
        cafe, backend = await discord.group(cast="Wren"), discord.env.backend
        garden = await discord.channel("garden")
        backend.create_thread(cafe.id, "aside", discord.users["Sam"].id)
        for where in (*cafe.threads, garden):
            await discord.say("Sam", "the picnic is at heron lake", where)
        backend.delete_channel(cafe.threads[0].id)
        await discord.settle()
        assert "aside was deleted" in discord.received(cafe)[-1]
    del backend.channels[garden.id]
    backend.get_guild(discord.guild.id).channel_ids.remove(garden.id)

    async with discord.running():
        await discord.settle()
        assert not await recalled(discord, model, cafe)
        await discord.command("Ida", "admin circles", cafe)
        assert "again" in await discord.click_button("Ida", "Keep the memory of aside")
        assert await recalled(discord, model, cafe)


async def test_a_private_thread_s_deletion_is_announced_in_its_channel_without_its_name(discord):
    async with discord.running():
        cafe, backend = await discord.group(cast="Wren"), discord.env.backend
        backend.create_thread(
            cafe.id, "plot", discord.users["Sam"].id, type=library.ChannelType.private_thread.value
        )
        (plot,) = cafe.threads
        backend.add_thread_member(plot.id, discord.platform.user.id)
        await discord.settle()
        await discord.say("Sam", "the party is a surprise", plot)
        backend.delete_channel(plot.id)
        await discord.settle()

        assert "A thread here, with a memory of its own, was deleted" in discord.received(cafe)[-1]
        assert "plot" not in discord.received(cafe)[-1]
        assert "plot" not in await discord.command("Ida", "admin circles", cafe)
        await discord.command("Olive", "admin circles", cafe)
        assert "again" in await discord.click_button("Olive", "Keep the memory of plot")


async def test_switching_a_place_off_asks_what_to_do_with_its_memory(discord):
    async with discord.running():
        cafe = await discord.group(cast="Wren")
        await discord.say("Sam", "the picnic is at heron lake", cafe)

        await discord.command("Ida", "admin place", cafe, action="off")
        assert discord.buttons("Ida") == ["Keep its memory", "Erase its memory"]
        assert "erases 1 message" in await discord.click_button("Ida", "Erase its memory")
        assert discord.log()
        await discord.click_button("Ida", "Erase it all")
        assert discord.log() == []
