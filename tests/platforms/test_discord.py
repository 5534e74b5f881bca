async def test_a_reply_pings_nobody_and_carries_a_nonce(discord, model):
    model.reply = lambda asked: "@everyone look"
    async with discord.running():
        await discord.talk("Sam", "hello")

    (sent,) = [request.json for request in discord.env.http_requests if request.path.endswith("/messages")]
    assert sent["allowed_mentions"] == {"parse": []}
    assert sent["nonce"]


async def test_a_server_channel_is_not_listened_to(discord, model):
    async with discord.running():
        guild = discord.env.create_guild()
        await guild.add_member(discord.users["Ana"]).send(guild.create_text_channel("general"), "hello all")
        await discord.talk("Sam", "hello")

    assert len(model.asked) == 1
