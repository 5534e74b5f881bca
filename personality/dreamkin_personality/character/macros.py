"""Fills in the macros that cards use, such as {{user}} and {{random:a,b}}."""

import random
import re
from datetime import datetime

from dreamkin_memory import spell_date
from dreamkin_personality.character.definition import Character

USER = "{{user}}"

_NAMES = re.compile(r"\{\{\s*(char|bot|user)\s*\}\}|<(char|bot|user)>", re.IGNORECASE)
_MACRO = re.compile(r"\{\{\s*+(//|\w++)\s*+:{0,2}+((?:[^{}]|\{\{user\}\}){0,2000}?)\}\}")
_DICE = re.compile(r"(\d{0,2})d?(?<!\d)([1-9]\d{0,5})", re.IGNORECASE)
_SILENT = frozenset({"//", "comment", "hidden_key", "original", "trim", "noop"})
_KNOWN = _SILENT | {"user", "random", "pick", "roll", "reverse", "newline", "date", "time", "weekday"}


def name_character(text: str, name: str) -> str:
    """Put in the character's name, and spell the person's macro in one way."""
    return _NAMES.sub(lambda found: USER if (found[1] or found[2]).lower() == "user" else name, text)


def unknown_macros(text: str) -> set[str]:
    return {found[1].lower() for found in _MACRO.finditer(text)} - _KNOWN


def expand(text: str, character: str, person: str, *, seed: int = 0, now: datetime | None = None) -> str:
    """Fill in a text's macros.

    Chance follows the seed, so a prompt stays the same from turn to turn. Unknown macros vanish.
    """
    chance = random.Random(seed)

    def fill(found: re.Match[str]) -> str:
        argument = found[2].strip()
        match found[1].lower():
            case "user":
                return USER
            case "random" | "pick":
                options = argument.split("::") if "::" in argument else re.split(r"(?<!\\),", argument)
                return chance.choice(options).strip().replace("\\,", ",")
            case "roll" if dice := _DICE.fullmatch(argument):
                return str(sum(chance.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1))))
            case "reverse":
                return argument[::-1]
            case "newline":
                return "\n"
            case "date" | "time" | "weekday" as unit if now:
                return {"date": spell_date(now), "time": f"{now:%H:%M}", "weekday": f"{now:%A}"}[unit]
        return ""

    # The person's name goes in last, so that nothing in it is read as a macro.
    return _MACRO.sub(fill, name_character(text, character)).replace(USER, person).strip()


def greeting(character: Character, person: str, *, group: bool = False, seed: int = 0) -> str:
    """What a character says on first meeting, or nothing. Seed 0 gives the author's first choice."""
    usual = [text for text in (character.greeting, *character.other_greetings) if text]
    choices = (character.group_greetings if group else ()) or usual
    return expand(choices[seed % len(choices)], character.name, person, seed=seed) if choices else ""
