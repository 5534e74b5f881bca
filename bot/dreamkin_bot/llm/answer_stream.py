"""A model's answer as it is passed on: its visible text piece by piece, and then the whole."""

from collections.abc import AsyncGenerator
from typing import TypeAlias

from dreamkin_memory import Completion

Stream: TypeAlias = AsyncGenerator[str | Completion, None]


async def drain(stream: Stream) -> Completion:
    (completion,) = [piece async for piece in stream if isinstance(piece, Completion)]
    return completion
