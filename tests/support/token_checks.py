"""Discord and Telegram, as far as testing a token needs them."""

import discord

from dreamkin_bot.platforms.discord.login import PERMISSIONS
from tests.support.loopback import Loopback

CONTENT_INTENT = discord.ApplicationFlags(gateway_message_content_limited=True)
DISCORD_BOT = {"id": "77", "username": "dreamkin", "discriminator": "0", "avatar": None}


class Platforms(Loopback):
    """What Discord and Telegram say of a bot whose token is "1:good"."""

    flags = CONTENT_INTENT.value
    permissions = PERMISSIONS.value
    reads_groups = True
    webhook = ""
    rival = False

    def answer(self, path, headers, body):
        if "1:good" not in path + headers.get("authorization", ""):
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        route = path.partition("?")[0].removeprefix("/bot1:good")
        if route == "/getUpdates":
            self.polled_with = body
            if self.rival:
                return 409, {"ok": False, "error_code": 409, "description": "Conflict"}
        application = {
            "id": "77",
            "name": "d",
            "description": "",
            "icon": None,
            "verify_key": "",
            "flags": self.flags,
        }
        telegram = {
            "/getMe": {"id": 1, "is_bot": True, "first_name": "D", "username": "dk_bot"}
            | {"can_read_all_group_messages": self.reads_groups},
            "/getWebhookInfo": {
                "url": self.webhook,
                "has_custom_certificate": False,
                "pending_update_count": 0,
            },
            "/getUpdates": [],
        }
        return 200, {
            "/users/@me": DISCORD_BOT,
            "/users/@me/guilds": [{"id": "5", "name": "Cafe", "permissions": str(self.permissions)}],
            "/oauth2/applications/@me": application
            | {"bot_public": True, "bot_require_code_grant": False, "owner": DISCORD_BOT},
            **{name: {"ok": True, "result": result} for name, result in telegram.items()},
        }[route]
