"""Reads the user and the group that the operator gives: each a name, or an id such as `discord:123`."""

import re

from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.config.settings import PLATFORMS
from dreamkin_memory import Address, DreamkinError, Where, tidy_name


def read_where(user: str | None = None, group: str | None = None, story: str | None = None) -> Where:
    if user is None and group is None:
        remedy = for_caller("add --user NAME or --group NAME", "give user= or group=")
        raise DreamkinError(f"Say whose conversation this is: {remedy}.")
    if story is not None and not tidy_name(story):
        raise DreamkinError(f"A name cannot be empty. Give one {for_caller('after --story', 'as story=')}.")
    return Where(_name_or_address(user), _name_or_address(group), story)


def read_account(platform: str, typed: str) -> str | None:
    """Read someone's id on a platform, with or without the platform's name."""
    found = re.fullmatch(rf"(?i)(?:{platform}:)?\s*([0-9]{{1,20}})", typed)
    return f"{platform}:{found[1]}" if found else None


def _name_or_address(name: str | None) -> str | Address | None:
    if name is None:
        return None
    if not tidy_name(name):
        remedy = for_caller("after --user or --group", "as user= or group=")
        raise DreamkinError(f"A name cannot be empty. Give one {remedy}.")
    platform, colon, outside_id = name.strip().partition(":")
    return Address(platform.lower(), outside_id.strip()) if colon and platform.lower() in PLATFORMS else name
