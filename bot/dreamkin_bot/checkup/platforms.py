"""Checks each platform that has a token, and that somebody is allowed to use the bot there."""

from dreamkin_bot.checkup import Finding, warning
from dreamkin_bot.settings import DiscordSettings, Settings, TelegramSettings


async def check_discord(settings: DiscordSettings) -> list[Finding]:
    if settings.token is None:
        return []
    from dreamkin_bot.platforms.discord.checkup import examine

    return await examine(settings.token.get_secret_value())


async def check_telegram(settings: TelegramSettings) -> list[Finding]:
    if settings.token is None:
        return []
    from dreamkin_bot.platforms.telegram.checkup import examine

    return await examine(settings.token.get_secret_value(), str(settings.base_url))


def check_operators(settings: Settings) -> list[Finding]:
    tokens = {"discord": settings.discord.token, "telegram": settings.telegram.token}
    if not any(tokens.values()):
        return [
            warning("No platform has a token, so only `dreamkin chat` works. Add one with `dreamkin setup`.")
        ]
    return [
        warning(
            f"No operator is named on {platform.capitalize()}. Write to the bot to learn your id, "
            f'and add "{platform}:ID" to access.operators.'
        )
        for platform, token in tokens.items()
        if token and not any(operator.startswith(f"{platform}:") for operator in settings.access.operators)
    ]
