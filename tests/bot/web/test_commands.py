"""The commands that serve the studio and the API, as processes of their own."""

import asyncio
import sys

import pytest


@pytest.mark.parametrize(("command", "with_diary"), [("studio", False), ("run --role worker --studio", True)])
async def test_the_printed_link_lets_one_in_and_the_diary_is_served_only_if_it_is_on(
    model, configure, client, command, with_diary
):
    if with_diary:
        configure(diary__enabled=True)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "dreamkin_bot", *command.split(), stdout=asyncio.subprocess.PIPE
    )
    try:
        *diary, link = [(await process.stdout.readline()).decode().split()[-1] for _ in range(1 + with_diary)]
        async with client(link.partition("/enter")[0]) as author:
            await author.get(link)
            assert "Mm-hm." in await author.submit("/workshop/talk?name=Wren", text="Hello")
            for address in diary:
                assert "Nothing has been published" in await author.read(address)
    finally:
        process.terminate()
    assert await process.wait() == 0


@pytest.mark.parametrize("command", ["api", "run --role worker --api"])
async def test_the_api_is_served_on_loopback_and_asks_for_a_key(model, configure, client, command):
    configure(api__port=0)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "dreamkin_bot", *command.split(), stdout=asyncio.subprocess.PIPE
    )
    try:
        address = (await process.stdout.readline()).decode().split()[-1]
        assert address.startswith("http://127.0.0.1:")
        async with client(address) as stranger:
            assert (await stranger.get("/models")).json()["error"]["code"] == "invalid_api_key"
    finally:
        process.terminate()
        await process.wait()
