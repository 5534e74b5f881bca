"""Renders the core's commands as slash commands, and as entries in a message's Apps menu."""

from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from inspect import Parameter, Signature as CallSignature
from typing import Any

import discord
from discord import app_commands

from dreamkin_bot.locales.catalogue import DEFAULT_LOCALE, N_, _, read_locale, using_locale
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.discord.convert import upload_of
from dreamkin_bot.platforms.discord.interactions import origin_in, show
from dreamkin_bot.platforms.events import Attachment, Invocation
from dreamkin_bot.platforms.signatures import Scope, Signature

_MENU_ENTRIES = 5  # Discord allows no more
_FAMILY = N_("{family} commands")


class Translator(app_commands.Translator):
    """Gives Discord each description, choice and menu entry in every language. What is typed stays."""

    async def translate(
        self,
        string: app_commands.locale_str,
        locale: discord.Locale,
        context: app_commands.TranslationContextTypes,
    ) -> str | None:
        if "text" not in string.extras or (known := read_locale(locale.value)) is None:
            return None
        translated = _worded(known, string.extras["text"])
        return None if translated == string.message else translated


def _worded(locale: str, text: Callable[[], str]) -> str:
    with using_locale(locale):
        return text()[:100]


def _described(core: Core, text: str, **values: str) -> app_commands.locale_str:
    return _localised(core, partial(_, text, **values))


def _fixed_choice(core: Core, word: str) -> app_commands.Choice[str]:
    """Offer a word with its meaning before it. The word stays, since answers name it."""
    name = _localised(core, lambda: word if _(word) == word else f"{_(word)} ({word})")
    return app_commands.Choice(name=name, value=word)


def _localised(core: Core, text: Callable[[], str]) -> app_commands.locale_str:
    usual = _worded(core.language or DEFAULT_LOCALE, text)
    return app_commands.locale_str(usual) if core.language else app_commands.locale_str(usual, text=text)


def offer(tree: app_commands.CommandTree[Any], core: Core) -> None:
    families: dict[str, app_commands.Group] = {}
    for command in core.commands:
        family, __, name = command.name.rpartition(" ")
        if not family:
            tree.add_command(_slash_command(name, command, core))
            continue
        if family not in families:
            description = _described(core, _FAMILY, family=f"/{family}")
            families[family] = app_commands.Group(
                name=family, description=description, allowed_contexts=_contexts(command)
            )
            tree.add_command(families[family])
        families[family].add_command(_slash_command(name, command, core))
    for command in [each for each in core.commands if each.on_message][:_MENU_ENTRIES]:
        tree.add_command(_menu_entry(command, core))


async def _run(
    core: Core,
    interaction: discord.Interaction,
    command: Signature,
    arguments: dict[str, str],
    about: str | None = None,
    files: tuple[Attachment, ...] = (),
) -> None:
    private = interaction.guild_id is not None and not command.public
    await interaction.response.defer(ephemeral=private)  # Discord allows three seconds
    response = await core.run_command(
        Invocation(await origin_in(interaction), command.name, arguments, about, files)
    )
    await show(interaction, response, private=private)


def _slash_command(name: str, command: Signature, core: Core) -> app_commands.Command[Any, ..., None]:
    async def callback(interaction: discord.Interaction, **given: str | discord.Attachment | None) -> None:
        texts = {name: value for name, value in given.items() if value and isinstance(value, str)}
        files = tuple(upload_of(each) for each in given.values() if isinstance(each, discord.Attachment))
        await _run(core, interaction, command, texts, files=files)

    # discord.py learns a command's options from its callback's signature.
    kind = Parameter.POSITIONAL_OR_KEYWORD
    options = [
        Parameter(
            option.name, kind, default=None, annotation=(discord.Attachment if option.file else str) | None
        )
        for option in command.options
    ]
    vars(callback).update(
        __signature__=CallSignature(
            [Parameter("interaction", kind, annotation=discord.Interaction), *options]
        )
    )
    app_commands.describe(
        **{option.name: _described(core, option.description) for option in command.options}
    )(callback)
    app_commands.choices(
        **{
            option.name: [_fixed_choice(core, word) for word in option.choices]
            for option in command.options
            if option.choices
        }
    )(callback)
    slash: app_commands.Command[Any, ..., None] = app_commands.Command(
        name=name,
        description=_described(core, command.description),
        callback=callback,
        allowed_contexts=_contexts(command),
    )
    for option in command.options:
        if option.suggested:
            slash.autocomplete(option.name)(_completer(command, option.name, core))
    return slash


def _completer(
    command: Signature, option: str, core: Core
) -> Callable[[discord.Interaction, str], Coroutine[Any, Any, list[app_commands.Choice[str]]]]:
    async def complete(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
        given = {name: str(value) for name, value in interaction.namespace if value} | {option: typed}
        return _choices(
            await core.suggest(Invocation(await origin_in(interaction), command.name, given), option)
        )

    return complete


def _menu_entry(command: Signature, core: Core) -> app_commands.ContextMenu:
    async def callback(interaction: discord.Interaction, message: discord.Message) -> None:
        await _run(core, interaction, command, {}, str(message.id))

    return app_commands.ContextMenu(
        name=_described(core, command.name.capitalize()),
        callback=callback,
        allowed_contexts=_contexts(command),
    )


def _choices(values: Sequence[str]) -> list[app_commands.Choice[str]]:
    return [app_commands.Choice(name=value[:100], value=value[:100]) for value in values]


def _contexts(command: Signature) -> app_commands.AppCommandContext:
    return app_commands.AppCommandContext(
        guild=command.scope is not Scope.DM, dm_channel=command.scope is not Scope.GROUP
    )
