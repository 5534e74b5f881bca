import asyncio


async def until(condition, seconds=30):
    """Wait for something to become true, and return it. The limit only ends a test that would hang."""
    for _ in range(seconds * 100):
        if result := condition():
            return result
        await asyncio.sleep(0.01)
    raise AssertionError("it never happened")
