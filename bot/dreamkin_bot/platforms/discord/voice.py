"""Sends a voice message, for which the library has no method."""

from io import BytesIO
from typing import Any

import discord
from discord.http import handle_message_parameters

from dreamkin_bot.platforms.outgoing import OutgoingAudio


class _VoiceFile(discord.File):
    def __init__(self, audio: OutgoingAudio) -> None:
        super().__init__(BytesIO(audio.file.data), audio.file.name)
        self._audio = audio

    def to_dict(self, index: int) -> dict[str, Any]:
        return super().to_dict(index) | {
            "duration_secs": self._audio.seconds,
            "waveform": self._audio.waveform,
        }


async def send_voice(client: discord.Client, channel: int, audio: OutgoingAudio) -> int:
    """Where the bot may not send voice messages, the sound goes as a file."""
    if audio.waveform:
        flags = discord.MessageFlags(voice=True)
        try:
            with handle_message_parameters(file=_VoiceFile(audio), flags=flags) as parameters:
                for part in parameters.multipart or ():
                    if "filename" in part:
                        part["content_type"] = "audio/ogg"  # or Discord ignores the length and the waveform
                return int((await client.http.send_message(channel, params=parameters))["id"])
        except discord.HTTPException as error:
            if error.status not in (400, 403):
                raise
    file = discord.File(BytesIO(audio.file.data), audio.file.name)
    return (await client.get_partial_messageable(channel).send(file=file)).id
