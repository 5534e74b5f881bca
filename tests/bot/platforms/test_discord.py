import asyncio
import json
import re
from base64 import b64encode
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import AsyncMock

import discord as library
import pytest
from PIL import Image
from simcord.backend.models import MessageSticker, Overwrite

from dreamkin_bot.commands.router import EXPIRED
from dreamkin_bot.config.chat_sections import AccessSettings
from dreamkin_bot.platforms.discord import client, login
from dreamkin_bot.platforms.discord.client import Discord
from dreamkin_bot.platforms.discord.login import login_delay
from dreamkin_bot.platforms.events import Incoming, Origin, private_address
from dreamkin_bot.prompts import prompt as template
from dreamkin_bot.runtime import dispatcher
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.log.people import Address
from tests.support.loopback import Loopback
from tests.support.waiting import until

VIEW = library.Permissions(view_channel=True).value
HIDDEN, SHOWN = (library.PermissionOverwrite(view_channel=may) for may in (False, True))
MATURE = template("reply.conduct", mature=True)


def posted(discord, path):
    return [each for each in discord.env.http_requests if each.method == "POST" and path in each.path]


async def staff_room(discord):
    guild, env = discord.guild, discord.env
    role = guild.create_role("staff")
    for name in ("Olive", "Sam"):
        env.backend.add_member_role(guild.id, discord.users[name].id, role.id)
    me = discord.platform.user
    room = guild.create_text_channel("staff", overwrites={guild.default_role: HIDDEN, role: SHOWN, me: SHOWN})
    await discord.settle()
    await discord.command("Olive", "admin place", room, action="on")
    return room


async def test_a_reply_pings_nobody_whether_it_goes_by_webhook_or_not(discord, model):
    model.reply = lambda asked: "@everyone look <@&1>"
    async with discord.running():
        await discord.say("Sam", "hello")
        cafe = await discord.group()
        await discord.say("Sam", "Wren and Otto, hello", cafe)
        (hook,) = await discord.platform.get_channel(cafe.id).webhooks()

        await hook.delete()
        assert await discord.say("Sam", "Otto?", cafe) == ["**Otto**\n@everyone look <@&1>"]
        await discord.say("Sam", "Otto?", cafe)
        assert discord.speakers(cafe) == ["Wren", "Otto", "Otto"]

    plain, hooked = posted(discord, "/messages"), posted(discord, f"/webhooks/{hook.id}")
    assert [each.json["allowed_mentions"] for each in plain + hooked] == [{"parse": []}] * 5
    assert all(each.json["nonce"] for each in plain)


async def test_open_channels_share_a_circle_and_a_restricted_one_keeps_its_own_even_once_opened(
    discord, model
):
    discord.gated = False
    async with discord.running():
        cafe = await discord.group()
        staff, garden = await staff_room(discord), discord.guild.create_text_channel("garden")
        await discord.command("Ida", "admin place", garden, action="on")
        await discord.say("Sam", "The picnic is at Heron Lake", cafe)
        await discord.say("Sam", "The picnic budget is ninety pounds", staff)

        await discord.say("Ana", "Wren, where is the picnic, and what is its budget?", garden)
        assert ("Heron" in model.prompts()[-1], "ninety" in model.prompts()[-1]) == (True, False)
        await discord.say("Sam", "Wren, where is the picnic, and what is its budget?", staff)
        assert ("Heron" in model.prompts()[-1], "ninety" in model.prompts()[-1]) == (True, True)

        async def places_offered_to(name):
            offered = await discord.actor(name, cafe).autocomplete(cafe, "admin memory", "place", "")
            return [each["name"] for each in offered]

        assert await places_offered_to("Ida") == ["cafe", "garden"]
        assert await places_offered_to("Ana") == []
        assert "no place called" in await discord.command(
            "Ida", "admin memory", cafe, place="staff", about="budget"
        )
        assert "ninety" in await discord.command(
            "Olive", "admin memory", cafe, place="#staff", about="picnic budget"
        )

        discord.env.backend.set_overwrite(staff.id, Overwrite(discord.users["Ana"].id, 1, VIEW, 0))
        await discord.settle()
        await discord.say("Ana", "Wren, what is the picnic budget?", staff)
        assert "ninety" not in model.prompts()[-1] + await discord.command("Ana", "why", staff)


async def make_private(discord, channel, *names):
    backend = discord.env.backend
    for reader in (discord.platform.user, *(discord.users[name] for name in names)):
        backend.set_overwrite(channel.id, Overwrite(reader.id, 1, VIEW, 0))
    backend.set_overwrite(channel.id, Overwrite(channel.guild.id, 0, 0, VIEW))
    await discord.settle()


async def test_an_edit_made_once_a_channel_is_private_does_not_reach_the_open_ones(discord, model):
    async with discord.running():
        cafe, garden = await discord.group(), discord.guild.create_text_channel("garden")
        await discord.command("Ida", "admin place", garden, action="on")
        await discord.say("Sam", "The picnic budget is not settled", cafe)
        await make_private(discord, cafe, "Sam")

        discord.post_edit(discord.last, "The picnic budget is ninety pounds")
        await discord.settle()

        await discord.say("Ana", "Wren, what is the picnic budget?", garden)
        assert "ninety" not in model.prompts()[-1]


async def test_withdrawing_erases_what_was_said_in_a_channel_before_it_was_made_private(discord):
    async with discord.running():
        cafe = await discord.group()
        await discord.say("Sam", "I have lupus", cafe)
        await make_private(discord, cafe, "Sam")

        await discord.command("Sam", "privacy", cafe, choice="withdraw")
        await discord.click_button("Sam", "Erase it all")

        assert discord.log() == []


async def test_threads_and_forum_posts_follow_their_channel_and_a_private_thread_keeps_its_words(
    discord, model
):
    async with discord.running():
        cafe, backend, sam = await discord.group(), discord.env.backend, discord.users["Sam"].id
        backend.create_thread(cafe.id, "plans", sam)
        backend.create_thread(cafe.id, "plot", sam, type=library.ChannelType.private_thread.value)
        forum = discord.guild.create_forum_channel("ideas")
        for title in ("first", "second"):
            backend.create_thread(forum.id, title, sam)
        (plans, plot), (first, second) = cafe.threads, forum.threads
        backend.add_thread_member(plot.id, discord.platform.user.id)
        await discord.settle()
        await discord.command("Olive", "admin place", first, action="on", value="all")

        await discord.say("Sam", "The party is a surprise for Ana", plot)
        await discord.say("Sam", "The party is on Friday", second)
        await discord.say("Ana", "Wren, when is the party, and for whom?", plans)

        assert len(discord.log()) == 4
        assert ("Friday" in model.prompts()[-1], "surprise" in model.prompts()[-1]) == (True, False)
        assert str(posted(discord, "/webhooks/")[-1].params["thread_id"]) == str(plans.id)

        await discord.command("Ida", "admin place", cafe, action="care", value="quick")
        assert "Care taken over replies: quick." in await discord.command("Ida", "admin place", plans)


async def test_deleting_a_message_erases_it_and_its_reply(discord):
    async with discord.running():
        cafe = await discord.group()
        for where in (None, cafe):
            await discord.say("Sam", "Wren, I have lupus", where)
            discord.env.backend.delete_message(discord.last.channel_id, discord.last.id)
            await discord.settle()

        assert discord.log() == []


async def test_what_was_missed_while_down_is_logged_and_gets_one_reply(discord, model, configure):
    configure(reply__burst_seconds=0.3)
    async with discord.running():
        cafe = await discord.new_group("cafe")
        await discord.say("Sam", "from before it was switched on", cafe)
        await discord.env.advance_time(5)
        await discord.command("Olive", "admin place", cafe, action="on")
        await discord.say("Sam", "hello")
    await discord.env.advance_time(60)
    discord.post("Ana", "Wren, long ago", cafe, broadcast=False)
    await discord.env.advance_time(3600)
    for line in ("one", "two"):
        discord.post("Sam", line, broadcast=False)
        discord.post("Sam", f"Wren, {line}", cafe, broadcast=False)

    async with discord.running():
        await discord.settle()
        assert [line for line in discord.log() if "before" in line or "long ago" in line] == [
            "Ana: Wren, long ago"
        ]

    assert len(discord.received("Sam")) == 2
    assert discord.speakers(cafe) == ["Wren"]


async def test_a_shard_that_loses_its_session_catches_up_alone(discord):
    discord.shards = 2
    async with discord.running():
        cafe = await discord.group()
        assert discord.platform.get_guild(cafe.guild.id).shard_id == 1
        await discord.platform.on_shard_disconnect(1)
        await discord.env.advance_time(5)
        discord.post("Sam", "Otto, are you there?", cafe, broadcast=False)
        await discord.platform.on_shard_ready(1)
        await discord.settle()

        assert discord.speakers(cafe) == ["Otto"]


@pytest.mark.parametrize("in_a_server", [False, True])
async def test_a_new_message_does_not_overtake_those_that_were_missed(discord, in_a_server):
    async with discord.running():
        where = await discord.group() if in_a_server else None
        await discord.say("Sam", "Wren, one", where)
        await discord.platform.on_shard_disconnect(0)
        await discord.env.advance_time(5)
        discord.post("Sam", "Wren, two", where, broadcast=False)
        await discord.say("Sam", "Wren, three", where)
        await discord.platform.on_shard_ready(0)
        await discord.settle()

        assert [line.split()[-1] for line in discord.log() if line.startswith("Sam")] == [
            "one",
            "two",
            "three",
        ]


@pytest.mark.parametrize("read", ["catch_up_points", "latest_logged", "places_in_servers"])
async def test_catching_up_waits_for_a_database_that_is_away(discord, monkeypatch, read):
    real, failures = getattr(dispatcher, read), [StoreError("The database is away.")]

    def fail_once(*given):
        if failures:
            raise failures.pop()
        return real(*given)

    async with discord.running():
        await discord.say("Sam", "one")
        monkeypatch.setattr(dispatcher, read, fail_once)
        lost = asyncio.create_task(discord.platform.on_shard_disconnect(0))
        discord.post("Sam", "two", broadcast=False)
        discord.post("Sam", "three")
        await asyncio.gather(lost, discord.platform.on_shard_ready(0))
        await discord.settle()

        assert not failures
        assert [line[5:] for line in discord.log() if line.startswith("Sam")] == ["one", "two", "three"]


async def test_a_message_that_waited_through_a_disconnection_hides_none_that_were_missed(
    discord, monkeypatch
):
    hear, back = Dispatcher.hear, asyncio.Event()

    async def held(self, incoming):
        await back.wait()
        return await hear(self, incoming)

    async with discord.running():
        await discord.say("Sam", "one")
        monkeypatch.setattr(Dispatcher, "hear", held)
        discord.post("Sam", "two")
        discord.post("Sam", "three")
        await asyncio.sleep(0)
        await discord.platform.on_shard_disconnect(0)
        discord.post("Sam", "four", broadcast=False)
        back.set()
        await discord.settle()
        await discord.platform.on_shard_ready(0)
        await discord.settle()

        assert [line[5:] for line in discord.log() if line.startswith("Sam")] == [
            "one",
            "two",
            "three",
            "four",
        ]


@pytest.mark.parametrize("ready_first", [False, True])
async def test_a_history_that_cannot_be_read_is_tried_again(discord, monkeypatch, ready_first):
    look_back, failures = client.look_back, [ConnectionResetError()]

    async def fail_once(*given):
        if failures:
            raise failures.pop()
        return await look_back(*given)

    async with discord.running():
        await discord.say("Sam", "one")
        monkeypatch.setattr(client, "look_back", fail_once)
        await discord.platform.on_shard_disconnect(0)
        discord.post("Sam", "two", broadcast=False)
        if ready_first:
            await discord.platform.on_shard_ready(0)
        await discord.say("Sam", "three")
        if not ready_first:
            await discord.platform.on_shard_ready(0)
        await discord.settle()

        assert not failures
        assert sorted(line[5:] for line in discord.log() if line.startswith("Sam")) == ["one", "three", "two"]


async def test_a_webhooks_message_does_not_hide_those_that_were_missed(discord):
    async with discord.running():
        cafe = await discord.group()
        await discord.say("Sam", "Wren, one", cafe)
        await discord.platform.on_shard_disconnect(0)
        await discord.env.advance_time(5)
        discord.post("Sam", "Wren, two", cafe, broadcast=False)
        discord.post_by_webhook("Kit", "three", cafe)
        await discord.settle()

        assert [line.split()[-1] for line in discord.log() if line.startswith("Sam")] == ["one", "two"]


async def test_a_role_can_be_blocked_and_other_bots_are_not_heard(discord):
    async with discord.running():
        cafe = await discord.group()
        discord.users["Robot"] = discord.env.create_user("Robot", bot=True)
        discord.guild.add_member(discord.users["Robot"])
        await discord.say("Robot", "Wren, beep", cafe)
        regulars = discord.guild.create_role("regulars")
        discord.env.backend.add_member_role(discord.guild.id, discord.users["Ana"].id, regulars.id)
        await discord.command("Ida", "admin block", cafe, who="@everyone")
        await discord.command("Ida", "admin allow", cafe, who=regulars.mention)
        for name in ("Ben", "Ana"):
            await discord.say(name, "hello", cafe)

        assert discord.log() == ["Ana: hello"]


async def test_a_whisper_can_be_written_in_a_modal_and_a_button_outlives_a_restart(discord, model):
    async with discord.running():
        cafe = await discord.group()
        offered = await discord.actor("Sam", cafe).autocomplete(cafe, "whisper", "character", "ot")
        await discord.command("Sam", "whisper", cafe, character=offered[0]["value"])
        assert await discord.click_button("Sam", "Write it", "psst") == "Otto, to you alone: Mm-hm."
        assert model.asked[-1].last.endswith("psst")
        await discord.command("Sam", "character")

    async with discord.running():
        assert await discord.click_button("Sam", "Otto") != EXPIRED
        assert "talking with Otto" in await discord.command("Sam", "character")


async def test_another_bot_that_is_heard_cannot_keep_a_character_talking(discord, model, configure):
    configure(groups__hear_bots=True)
    model.reply = lambda asked: "Wren here."
    async with discord.running():
        cafe = await discord.group()
        discord.users["Robot"] = discord.env.create_user("Robot", bot=True)
        discord.guild.add_member(discord.users["Robot"])
        await discord.say("Sam", "", cafe, stickers=[MessageSticker(1, "Wave", 1, cafe.guild.id)])
        for _ in range(3):
            await discord.say("Robot", "Wren, beep", cafe)

        beep = "Robot (a bot): Wren, beep"
        assert discord.log() == ["Sam: [sticker: Wave]", beep, "Wren: Wren here.", beep, beep]
        assert posted(discord, "/typing")


async def test_a_refused_discord_token_leaves_telegram_running(telegram, configure, monkeypatch, caplog):
    class Refusing(Loopback):
        def answer(self, path, headers, body):
            return 401, {"message": "401: Unauthorized", "code": 0}

    with Refusing() as far_end:
        monkeypatch.setattr(library.http.Route, "BASE", far_end.url)
        async with telegram.running(besides=lambda core: [Discord("wrong", core)]):
            await until(lambda: "Discord refused the token" in caplog.text)

            assert await telegram.talk("Sam", "hello") == ["Mm-hm."]


async def test_logging_in_waits_for_the_network_and_for_the_days_allowance(monkeypatch):
    class Api(Loopback):
        def answer(self, path, headers, body):
            limit = {"total": 1000, "remaining": 11, "reset_after": 5_000_000, "max_concurrency": 1}
            me = {"id": "1", "username": "bot", "discriminator": "0", "avatar": None}
            return 200, me | {"url": "ws://127.0.0.1", "shards": 1, "session_start_limit": limit}

    async def sleep(seconds):
        waits.append(seconds)
        monkeypatch.setattr(library.http.Route, "BASE", api.url)

    with Api() as gone:
        monkeypatch.setattr(library.http.Route, "BASE", gone.url)
    waits, client = [], library.AutoShardedClient(intents=library.Intents.none())
    monkeypatch.setattr(login, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(client, "application_info", AsyncMock())
    monkeypatch.setattr(client, "connect", AsyncMock())
    with Api() as api:
        await login.stay_connected(client, "test-token")

    assert waits == [1, 500]
    client.connect.assert_awaited_once()


@pytest.mark.parametrize("shards", [1, 8])
def test_a_crash_loop_cannot_use_up_a_days_logins(shards):
    remaining, clock, day = 1000, 0, 86_400
    while (clock := clock + 1 + login_delay(remaining, 1000, shards, day - clock)) < day:
        remaining -= shards

    assert 0 < remaining < 500
    assert login_delay(999, 1000, shards, day) == 0


async def test_what_was_edited_or_deleted_while_down_is_caught_up_on(discord):
    said = {}
    async with discord.running():
        cafe, backend = await discord.group(), discord.env.backend
        for where in (None, cafe):
            for line in ("I have lupus", "I live in Oslo"):
                said[where, line] = await discord.send("Sam", f"Wren, {line}", where)
                await discord.settle()
    await discord.env.advance_time(600)
    for where in (None, cafe):
        secret, town = said[where, "I have lupus"], said[where, "I live in Oslo"]
        del backend.messages[secret.channel_id][secret.id]
        town.content, town.edited_timestamp = "Wren, I live in Bergen", discord.env.now().isoformat()

    async with discord.running():
        await discord.settle()
        assert discord.log() == ["Sam: Wren, I live in Bergen", "Wren: Mm-hm."] * 2


async def test_a_history_that_the_bot_may_not_read_erases_nothing(discord):
    async with discord.running():
        cafe = await discord.group()
        await discord.say("Sam", "Wren, hello", cafe)
        history = library.Permissions(read_message_history=True).value
        discord.env.backend.set_overwrite(cafe.id, Overwrite(discord.platform.user.id, 1, 0, history))
        await discord.settle()

    async with discord.running():
        await discord.settle()
        assert discord.log() == ["Sam: Wren, hello", "Wren: Mm-hm."]


async def test_each_character_speaks_under_its_own_picture(discord, home):
    home.characters.mkdir(parents=True)
    (home.characters / "pip.toml").write_text('name = "Pip"\navatar_url = "https://example.org/pip.png"')
    (home.characters / "moss.toml").write_text('name = "Moss"')
    Image.new("RGB", (8, 8), "green").save(portrait := home.characters / "moss.png")
    async with discord.running():
        await discord.say("Sam", "Pip, Moss and Wren, hello", await discord.group(cast="Pip Moss Wren"))

    made = {
        each.json["name"]: each.json.get("avatar")
        for each in posted(discord, "/webhooks")
        if "name" in (each.json or {})
    }
    spoken = {
        each.json["username"]: each
        for each in posted(discord, "/webhooks/")
        if "username" in (each.json or {})
    }
    assert made == {
        "Dreamkin": None,
        "Moss": f"data:image/png;base64,{b64encode(portrait.read_bytes()).decode()}",
    }
    assert {name: each.json.get("avatar_url") for name, each in spoken.items()} == {
        "Pip": "https://example.org/pip.png",
        "Moss": None,
        "Wren": None,
    }
    assert spoken["Pip"].path == spoken["Wren"].path != spoken["Moss"].path


async def test_an_age_restricted_channel_and_its_threads_allow_mature_content_and_keep_it_in(
    discord, model, configure
):
    async def restrict(where, nsfw):  # the simulator has no such setting, so the event is made here
        channel = await discord.platform.http.get_channel(where.id)
        discord.platform._connection.parse_channel_update(channel | {"nsfw": nsfw})
        await discord.settle()

    async def mature(where):
        await discord.say("Sam", "Wren, hello", where)
        return MATURE in model.prompts()[-1]

    configure(safety__mature=True)
    async with discord.running():
        cafe, backend = await discord.group(), discord.env.backend
        bar = discord.guild.create_text_channel("bar")
        await discord.settle()
        await restrict(bar, True)
        backend.create_thread(bar.id, "snug", discord.users["Sam"].id)
        await discord.settle()
        await discord.command("Olive", "admin place", bar, action="on")

        assert [await mature(where) for where in (bar, *bar.threads, cafe)] == [True, True, False]
        await discord.say("Sam", "The picnic is at Heron Lake", bar)
        await discord.say("Ana", "Wren, where is the picnic?", cafe)
        assert "Heron" not in model.prompts()[-1]

        await restrict(bar, False)
        assert not await mature(bar)


async def test_an_account_on_telegram_is_linked_to_one_on_discord(discord, telegram, model, monkeypatch):
    monkeypatch.delenv("DREAMKIN_TELEGRAM__TOKEN")
    async with discord.running(besides=lambda core: [telegram.beside(core)]):
        await discord.say("Sam", "The picnic is at Heron Lake")
        code = re.search(r"/link (\S+)", await discord.command("Sam", "link"))[1]
        assert "private" in (await telegram.say("Sam", "Where is the picnic?"))[0]

        assert discord.account("Sam") in await telegram.command("Sam", "link", code=code)
        await telegram.click_button("Sam", "Yes, that is me")
        await telegram.say("Sam", "Where is the picnic?")
        assert "Heron" in model.prompts()[-1]
        await telegram.say("Sam", "My kite is red")
        await discord.say("Sam", "What colour is my kite?")
        assert "kite is red" in model.prompts()[-1]


@pytest.mark.parametrize("refusals", [1, 5], ids=["the library waits", "the outbox tries again"])
async def test_a_rate_limit_delays_a_reply_and_sends_it_once(installation, monkeypatch, refusals):
    class Api(Loopback):
        def answer(self, path, headers, body):
            me = {"id": "1", "username": "bot", "discriminator": "0", "avatar": None}
            if path.endswith("/channels"):
                return 200, {"id": "5", "type": 1, "recipients": [me | {"id": "2"}]}
            if not path.endswith("/messages"):
                return 200, me
            attempts.append(json.loads(body))
            if len(attempts) <= refusals:
                return 429, {"message": "You are being rate limited.", "retry_after": 0.01, "global": False}
            return 200, {"id": "9", "type": 0, "content": attempts[-1]["content"], "author": me}

    attempts, sam = [], Address("discord", "2")
    installation.settings = installation.settings.model_copy(
        update={"access": AccessSettings(allowed=[str(sam)])}
    )
    core = Dispatcher(installation)
    with Api() as api:
        api.headers["via"] = "1.1 google"  # without it, the library takes a 429 for a ban
        monkeypatch.setattr(library.http.Route, "BASE", api.url)
        async with Discord("test-token", core) as client:
            core.platforms["discord"] = client
            await client.http.static_login("test-token")
            await client.on_ready()
            await core.hear(
                Incoming(Origin(sam, "Sam", private_address(sam)), "hello", installation.clock(), "8")
            )
            await core.settle()
            assert len(attempts) == min(refusals + 1, 5)
            later = installation.clock() + timedelta(minutes=1)
            installation.clock = lambda: later
            await core.sweep()
            await core.settle()

    assert [each["content"] for each in attempts] == ["Mm-hm."] * (refusals + 1)
    assert len({each["nonce"] for each in attempts}) == 1
