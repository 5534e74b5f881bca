"""Shows the answers to commands, and takes the presses of their buttons and what is typed into modals."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

import discord

from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.discord.convert import LIMIT, address_of, find_channel
from dreamkin_bot.platforms.discord.permissions import origin_of
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.signatures import FOR_ANYONE, Ask, Response, ShownButton

_MODAL_SECONDS = 15 * 60


async def origin_in(interaction: discord.Interaction) -> Origin:
    channel = interaction.channel_id if interaction.guild_id else None
    home = await find_channel(interaction.client, channel) if channel else None
    origin = await origin_of(interaction.client, interaction.user, home)
    roles = tuple(
        (address_of(role), role.name) for role in (interaction.guild.roles if interaction.guild else ())
    )
    return replace(origin, locale=interaction.locale.value, server_roles=roles)


async def show(
    interaction: discord.Interaction, response: Response, *, private: bool, in_place: bool = False
) -> None:
    parts = splitting.split(discord.utils.escape_markdown(response.text), LIMIT)
    nobody = discord.AllowedMentions.none()
    for number, part in enumerate(parts, start=1):
        view = view_of(response.buttons) if number == len(parts) and response.buttons else None
        if in_place and number == 1:
            await interaction.edit_original_response(content=part, view=view, allowed_mentions=nobody)
        else:
            await interaction.followup.send(
                part,
                view=view or discord.utils.MISSING,
                ephemeral=private,
                suppress_embeds=True,
                allowed_mentions=nobody,
            )
    if response.files:
        files = [discord.File(BytesIO(each.data), each.name) for each in response.files]
        await interaction.followup.send(files=files, ephemeral=private)


async def take_click(interaction: discord.Interaction, core: Core) -> None:
    kind, _, token = str(dict(interaction.data or {}).get("custom_id")).partition(":")
    if kind != "ask":
        await _click(interaction, core, token)
        return
    # It is not deferred, since a modal cannot follow a deferral.
    response = await core.click_button(await origin_in(interaction), token)
    if response.ask:
        await interaction.response.send_modal(_Form(core, token, response.ask))
    else:
        await interaction.response.defer()
        await show(interaction, response, private=True)


async def _click(interaction: discord.Interaction, core: Core, token: str, text: str | None = None) -> None:
    """Run a button, and show its answer.

    A message that only this person sees is replaced, so that paging turns a page.
    """
    await interaction.response.defer()
    response = await core.click_button(await origin_in(interaction), token, text)
    in_a_dm = interaction.guild_id is None
    theirs = interaction.message is not None and (in_a_dm or interaction.message.flags.ephemeral)
    await show(
        interaction,
        response,
        private=not in_a_dm and (theirs or not response.public),
        in_place=theirs and not token.startswith(FOR_ANYONE),
    )


def view_of(buttons: Sequence[ShownButton]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in buttons:
        view.add_item(
            discord.ui.Button(
                label=button.label[:80], custom_id=f"{'ask' if button.asks else 'run'}:{button.token}"
            )
        )
    view.stop()  # so that the library does not keep it: the core knows what each token means
    return view


class _Form(discord.ui.Modal):
    def __init__(self, core: Core, token: str, ask: Ask) -> None:
        super().__init__(title=ask.label[:45], timeout=_MODAL_SECONDS)
        self._core, self._token = core, token
        self._text: discord.ui.TextInput[Any] = discord.ui.TextInput(
            style=discord.TextStyle.paragraph, default=ask.draft[:4000] or None, custom_id="text"
        )
        self.add_item(discord.ui.Label(text=ask.label[:45], component=self._text))

    async def on_submit(self, interaction: discord.Interaction) -> None:
        await _click(interaction, self._core, self._token, self._text.value)
