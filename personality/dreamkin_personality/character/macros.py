"""Fills in the macros that cards use, such as {{user}}, {{random::a::b}} and {{if}} blocks.

What a macro gives is never read as a macro again, so people's names and words stay text.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from dreamkin_memory import spell_date
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.dice import roll
from dreamkin_personality.character.macro_syntax import Block, Node, Tag, parse, split, tags_in

USER = "{{user}}"

_MOST_GROWTH = 100_000  # characters that macros may add to one text
_NAMES = re.compile(r"\{\{\s*(char|bot|user)\s*\}\}|<(char|bot|user)>", re.IGNORECASE)
_MAY_HAVE_MACROS = re.compile("[{}<]")
_ANGLED = re.compile(r"<(char|bot|user|group)>", re.IGNORECASE)
_TRIMMED = re.compile(r"\n{0,20}\{\{\s*trim\s*\}\}\n*", re.IGNORECASE)
_COMPARISON = re.compile(r"\A(.*?)\s{0,9}(==|!=|>=|<=|=|>|<)\s*(.*)", re.DOTALL)
_SHORTHAND = re.compile(r"(\+\+|--|\+=|-=|\|\||\?\?|=(?!=))\s*(.*)", re.DOTALL)
_FALSE = ("", "0", "false", "off", "no", "null")
_COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
_CLOCK: dict[str, Callable[[datetime], str]] = {
    "date": spell_date,
    "time": lambda now: f"{now:%H:%M}",
    "weekday": lambda now: f"{now:%A}",
    "isodate": lambda now: f"{now:%Y-%m-%d}",
    "isotime": lambda now: f"{now:%H:%M}",
}
_FIELDS = {
    "description": "description",
    "chardescription": "description",
    "personality": "temperament",
    "charpersonality": "temperament",
    "scenario": "scenario",
    "charscenario": "scenario",
    "charprompt": "system_prompt",
}
_GIVEN = {
    "char",
    "bot",
    "user",
    "group",
    "charifnotgroup",
    "persona",
    "original",
    "lastmessage",
    "lastusermessage",
    "lastcharmessage",
}
_SILENT = {"//", "comment", "hidden_key", "trim", "noop", "else"}
_VERBS = ("get", "set", "add", "inc", "dec", "has", "delete")
_VARIABLES = {
    f"{verb}{scope}var": (verb, mark) for verb in _VERBS for scope, mark in (("", "."), ("global", "$"))
}
_KNOWN = {
    *_CLOCK,
    *_FIELDS,
    *_GIVEN,
    *_SILENT,
    *_VARIABLES,
    "if",
    "?",
    "random",
    "pick",
    "roll",
    "reverse",
    "newline",
    "space",
    "time_utc",
}


def name_character(text: str, name: str) -> str:
    """Put in the character's name, and spell the person's macro in one way."""
    return _NAMES.sub(lambda found: USER if (found[1] or found[2]).lower() == "user" else name, text)


def unknown_macros(text: str) -> set[str]:
    return {tag.name for tag in tags_in(parse(text)) if not tag.name.startswith((".", "$", "/"))} - _KNOWN


@dataclass
class Macros:
    """What macros stand for in one prompt. Its texts share their variables. Unknown macros vanish.

    `{{pick}}` follows `seed`, and `{{random}}` and `{{roll}}` follow the turn that `expand` is given too.
    """

    character: str
    person: str
    seed: int = 0
    now: datetime | None = None
    card: Character | None = None
    given: Mapping[str, str] = field(default_factory=dict)  # such as "persona" and "lastmessage"
    variables: dict[str, str] = field(default_factory=dict)

    def expand(self, text: str, turn: int = 0) -> str:
        return _Expansion(self, text, turn).run() if _MAY_HAVE_MACROS.search(text) else text.strip()


def expand(text: str, character: str, person: str, *, seed: int = 0, now: datetime | None = None) -> str:
    return Macros(character, person, seed, now).expand(text)


def greetings_of(character: Character, *, group: bool = False) -> Sequence[str]:
    usual = [text for text in (character.greeting, *character.other_greetings) if text]
    return (character.group_greetings if group else ()) or usual


def greeting(
    character: Character,
    person: str,
    *,
    group: bool = False,
    number: int | None = None,
    seed: int = 0,
    now: datetime | None = None,
) -> str:
    """What a character says on first meeting, or nothing. Without a `number`, the seed chooses which."""
    choices = greetings_of(character, group=group)
    macros = Macros(character.name, person, seed, now or datetime.now(UTC), character)
    return macros.expand(choices[(seed if number is None else number) % len(choices)]) if choices else ""


class _Expansion:
    def __init__(self, macros: Macros, text: str, turn: int, *, in_field: bool = False) -> None:
        self._macros, self._text, self._turn, self._in_field = macros, text, turn, in_field
        self._picks = Random(f"{macros.seed} {text[:200]}")
        self._chance = Random(f"{macros.seed} {turn} {text[:200]}")
        self._room = len(text) + _MOST_GROWTH
        self._fields: dict[str, str] = {}

    def run(self) -> str:
        return self._fill(parse(_TRIMMED.sub("", _ANGLED.sub(r"{{\1}}", self._text)))).strip()

    def _fill(self, nodes: Sequence[Node]) -> str:
        parts = []
        for node in nodes:
            if isinstance(node, str):
                parts.append(node)
            elif self._room > 0:
                room = self._room  # what is within a macro is counted once
                filled = (self._block(node) if isinstance(node, Block) else self._tag(node))[:room]
                self._room = min(self._room, room - len(filled))
                parts.append(filled)
        return "".join(parts)

    def _block(self, block: Block) -> str:
        if block.tag.name != "if":  # its body is the macro's last argument
            before = (*block.tag.body, "::") if block.tag.body else ()
            return self._tag(Tag(block.tag.name, (*before, *block.body)))
        return self._fill(block.body if self._holds(block.tag.body) else block.otherwise).strip()

    def _tag(self, tag: Tag) -> str:
        name, macros = tag.name, self._macros
        arguments = split(tag.body)
        if name in _VARIABLES:
            verb, mark = _VARIABLES[name]
            key, *value = (self._fill(each).strip() for each in arguments)
            return self._variable(verb, mark + key.lower(), "::".join(value))
        if name.startswith((".", "$")):
            return self._shorthand(name, self._fill(tag.body).strip())
        match name:
            case "random" | "pick":
                options = arguments if arguments[1:] else split(tag.body, commas=True)
                return self._fill((self._picks if name == "pick" else self._chance).choice(options)).strip()
            case "roll":
                rolled = roll(self._fill(tag.body), self._chance)
                return str(rolled.total) if rolled else ""
            case "if":
                return self._fill(arguments[1]).strip() if arguments[1:] and self._holds(arguments[0]) else ""
            case "?":
                return "1" if _is_true(self._fill(tag.body), comparing=True) else "0"
            case "reverse":
                return self._fill(tag.body).strip()[::-1]
            case "newline" | "space":
                count = self._fill(tag.body).strip()
                return ("\n" if name == "newline" else " ") * (int(count[:2]) if count.isdecimal() else 1)
            case "time" | "time_utc" if macros.now and (
                found := re.search(r"[+-]\d\d?", self._fill(tag.body))
            ):
                return _CLOCK["time"](macros.now.astimezone(UTC) + timedelta(hours=int(found[0])))
        return self._value(name)

    def _value(self, name: str) -> str:
        macros = self._macros
        if name in _CLOCK:
            return _CLOCK[name](macros.now) if macros.now else ""
        if name in _FIELDS and macros.card and not self._in_field:
            if name not in self._fields:
                text = getattr(macros.card, _FIELDS[name])
                self._fields[name] = _Expansion(macros, text, self._turn, in_field=True).run()
            return self._fields[name]
        names = dict.fromkeys(("char", "bot", "group", "charifnotgroup"), macros.character)
        return {**names, "user": macros.person, **macros.given}.get(name, "")

    def _holds(self, condition: Sequence[Node]) -> bool:
        """Judge a condition: a macro's name, a variable, or any text, with "!" before it for its opposite."""
        text = self._fill(condition).strip()
        if not all(isinstance(node, str) for node in condition):
            negated = isinstance(condition[0], str) and text.startswith("!")
            return _is_true(text.removeprefix("!") if negated else text) != negated
        negated, text = text.startswith("!"), text.removeprefix("!").strip()
        if text.startswith((".", "$")) or text.lower() in _KNOWN:
            text = self._fill(parse(f"{{{{{text}}}}}"))
        return _is_true(text) != negated

    def _shorthand(self, key: str, rest: str) -> str:
        value = self._macros.variables.get(key)
        if not (found := _SHORTHAND.fullmatch(rest)):
            return str(_is_true(f"{value or ''}{rest}", comparing=True)).lower() if rest else value or ""
        sign, operand = found.groups()
        if sign in ("||", "??"):
            return value if value is not None and (sign == "??" or _is_true(value)) else operand
        verb = {"++": "inc", "--": "dec", "=": "set"}.get(sign, "add")
        return self._variable(verb, key, f"-{operand}" if sign == "-=" else operand)

    def _variable(self, verb: str, key: str, operand: str) -> str:
        variables = self._macros.variables
        match verb:
            case "set":
                variables[key] = operand
            case "delete":
                variables.pop(key, None)
            case "has":
                return str(key in variables).lower()
            case "add" | "inc" | "dec":
                old, step = variables.get(key, ""), {"inc": "1", "dec": "-1"}.get(verb, operand)
                one, other = _number(old or "0"), _number(step)
                variables[key] = (
                    (old + step)[:_MOST_GROWTH] if one is None or other is None else f"{one + other:.12g}"
                )
        return variables.get(key, "") if verb in ("get", "inc", "dec") else ""


def _is_true(text: str, *, comparing: bool = False) -> bool:
    if comparing and (found := _COMPARISON.fullmatch(text.strip()[:1000])):
        left, sign, right = found.groups()
        numbers = _number(left), _number(right)
        return _COMPARE[sign](*((left, right) if None in numbers else numbers))
    return text.strip().lower() not in _FALSE


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", text.strip()) else None
