"""Reads and rolls dice as people write them, such as d20, 2d6+3 or 4d6kh3."""

import re
from dataclasses import dataclass
from random import Random

MOST_DICE, MOST_SIDES = 100, 1_000_000

_TERM = r"(?:(\d{0,3})d(\d{1,7}|%)(?:k([hl]?)(\d{1,3}))?|(\d{1,7}))"
_SIGNED = re.compile(rf"([+-]?)\s{{0,9}}{_TERM}", re.IGNORECASE)
_FORMULA = re.compile(
    rf"\s{{0,9}}({_TERM}(?:\s{{0,9}}[+-]\s{{0,9}}{_TERM}){{0,19}})(?![\w%+-])", re.IGNORECASE
)
_ADVANTAGE = re.compile(r"(?:with\s)?(?:adv|(dis)(?:adv)?)(?:antage)?\b\s*", re.IGNORECASE)
_ONE_D20 = re.compile(r"\A1?d20\b", re.IGNORECASE)
# Full-width characters, and the letter of a die in German and Russian. Each stays one character.
_RESPELT = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys(map(ord, "wWдДкК"), ord("d"))
_LIKE_DICE = re.compile(r"(?:\d+[a-zа-я]|d)\d", re.IGNORECASE)


@dataclass(frozen=True)
class Roll:
    formula: str
    faces: tuple[int, ...]
    total: int

    def __str__(self) -> str:
        shown = "" if self.faces == (self.total,) else f" ({', '.join(map(str, self.faces))})"
        return f"{self.formula} = {self.total}{shown}"


def split_formula(text: str) -> tuple[str, str]:
    """Split a text into the dice that it opens with, if any, and the rest.

    A d20 "with advantage" is the higher of two, and "with disadvantage" the lower.
    """
    if not (found := _FORMULA.match(text.translate(_RESPELT))):
        return "", text.strip()
    formula, rest = found[1], text[found.end() :].strip()
    if _ONE_D20.match(formula) and (edge := _ADVANTAGE.match(rest)):
        return _ONE_D20.sub("2d20kl1" if edge[1] else "2d20kh1", formula), rest[edge.end() :]
    return formula, rest


def opens_like_dice(text: str) -> bool:
    """Whether a text seems meant to open with dice, be they readable or not."""
    return bool(_LIKE_DICE.match(text.translate(_RESPELT)))


def roll(text: str, chance: Random) -> Roll | None:
    """Roll a formula. A number alone is one die of so many sides. None if it is no formula, or too large."""
    formula, rest = split_formula(text)
    if rest or not formula:
        return None
    formula = f"d{formula}" if formula.isdigit() else "".join(formula.lower().split())
    faces, total = list[int](), 0
    for sign, number, sides, which, kept, constant in _SIGNED.findall(formula):
        value = int(constant or 0)
        if sides:
            count, size = int(number or 1), 100 if sides == "%" else int(sides)
            if not (0 < count <= MOST_DICE - len(faces) and 0 < size <= MOST_SIDES):
                return None
            thrown = [chance.randint(1, size) for _ in range(count)]
            value = sum(sorted(thrown, reverse=which != "l")[: int(kept or count)])
            faces += thrown
        total += -value if sign == "-" else value
    return Roll(formula, tuple(faces), total) if faces else None
