"""Renders the core's commands as Discord slash commands."""

from inspect import Parameter
from inspect import Signature as CallSignature
from typing import Any

import discord
from discord import app_commands

from dreamkin_bot.platforms import Core, Invocation, Signature, splitting
from dreamkin_bot.platforms.discord.translation import LIMIT, origin_of


def slash_command(command: Signature, core: Core) -> app_commands.Command[Any, ..., None]:
    async def callback(interaction: discord.Interaction, **given: str | None) -> None:
        assert interaction.channel_id is not None  # a slash command is always given in a channel
        await interaction.response.defer()  # Discord allows three seconds, and a search may take longer
        origin = origin_of(interaction.user, interaction.channel_id)
        arguments = {name: value for name, value in given.items() if value}
        answer = await core.obey(Invocation(origin, command.name, arguments))
        for part in splitting.split(discord.utils.escape_markdown(answer), LIMIT):
            await interaction.followup.send(part, suppress_embeds=True)

    # discord.py learns a command's options from its callback's signature.
    kind = Parameter.POSITIONAL_OR_KEYWORD
    options = [
        Parameter(option.name, kind, default=None, annotation=str | None) for option in command.options
    ]
    vars(callback).update(
        __signature__=CallSignature(
            [Parameter("interaction", kind, annotation=discord.Interaction), *options]
        )
    )
    described = app_commands.describe(**{option.name: option.description for option in command.options})
    return app_commands.Command(
        name=command.name,
        description=command.description,
        callback=described(callback),
        allowed_contexts=app_commands.AppCommandContext(dm_channel=True),
    )
