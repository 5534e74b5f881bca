"""Turns a card's character book, or a SillyTavern World Info file, into lore, and back."""

import re
from itertools import takewhile

from dreamkin_memory import DreamkinError, translatable
from dreamkin_personality.authoring.json_fields import Fields
from dreamkin_personality.character.lore_keys import is_broken
from dreamkin_personality.character.world import ENTRY_LIMIT, Logic, Lore, Position

_LOGIC = (Logic.ANY, Logic.NOT_ALL, Logic.NONE, Logic.ALL)  # by SillyTavern's numbers
# SillyTavern's 2 and 3 are beside its author's note, and 5 and 6 beside the examples.
_POSITIONS = (
    Position.BEFORE_CHARACTER,
    Position.AFTER_CHARACTER,
    Position.NOTES,
    Position.NOTES,
    Position.AT_DEPTH,
    Position.AFTER_CHARACTER,
    Position.AFTER_CHARACTER,
)
_NAMED_POSITIONS = {
    "before_char": 0,
    "after_char": 1,
    "before_desc": 0,
    "after_desc": 1,
    "personality": 1,
    "scenario": 1,
}
_UNUSED = ("delay_until_recursion", "automation_id", "triggers", "outlet_name")
_DECORATORS = frozenset(
    {
        "activate",
        "dont_activate",
        "scan_depth",
        "additional_keys",
        "exclude_keys",
        "depth",
        "position",
        "activate_only_after",
    }
)


def read_book(book: Fields, unused: list[str]) -> list[Lore]:
    """Turn a lorebook into lore. Whatever has no counterpart here is added to `unused`."""
    entries = book.tables("entries")
    if len(entries) > ENTRY_LIMIT:
        raise DreamkinError(
            translatable("That lorebook has more than {most} entries. Split it.", most=ENTRY_LIMIT)
        )
    lore = [_entry(_merged(entry), book, unused) for entry in entries]
    return [entry for entry in lore if entry]


def _merged(entry: Fields) -> Fields:
    """Join an entry with its extensions, whose position is finer than the one that the card format has."""
    extensions = entry.table("extensions")
    return Fields.of({"position": extensions.get("position")}) | entry | extensions


def _position(entry: Fields, decorators: Fields, unused: list[str]) -> Position:
    if "depth" in decorators:
        return Position.AT_DEPTH
    given = decorators | entry
    number = _NAMED_POSITIONS.get(given.text("position").lower(), given.number("position", default=2))
    if not 0 <= number < len(_POSITIONS):
        unused.append(translatable("lore's position in an outlet"))
        return Position.NOTES
    return _POSITIONS[number]


def _entry(entry: Fields, book: Fields, unused: list[str]) -> Lore | None:
    decorators, text = _undecorate(entry.text("content", "text"))
    if not text:
        unused.append(translatable("lore entries with no text"))
        return None
    unused += [
        translatable("the lore decorator @@{name}", name=name) for name in decorators.keys() - _DECORATORS
    ]
    unused += [translatable("lore's {name} setting", name=name) for name in _UNUSED if entry.flag(name)]
    marked = Fields.of(decorators)
    probability = (
        entry.number("probability", default=100) if entry.flag("use_probability", default=True) else 100
    )

    secondary = (
        _keys(entry, "secondary_keys", "keysecondary") if entry.flag("selective", default=True) else []
    )
    logic = _LOGIC[entry.number("selective_logic", default=0) % len(_LOGIC)]
    for name, its_logic in (("additional_keys", Logic.ANY), ("exclude_keys", Logic.NONE)):
        if name in decorators and secondary and logic is not its_logic:
            unused.append(translatable("the lore decorator @@{name}, beside other secondary keys", name=name))
        elif name in decorators:
            secondary, logic = [*secondary, *decorators[name].split(",")], its_logic
    depth = (marked | entry | book).number("scan_depth", default=4)
    wakes_others = book.flag("recursive_scanning", default=True) and not entry.flag("prevent_recursion")
    silenced = entry.flag("disable") or ("dont_activate" in decorators and "activate" not in decorators)
    return Lore(
        text=text,
        title=entry.text("name", "comment", "display_name"),
        keys=_usable(_keys(entry, "keys", "key"), unused),
        secondary_keys=_usable(secondary, unused),
        logic=logic,
        always=entry.flag("constant", "force_activation") or "activate" in decorators,
        enabled=entry.flag("enabled", default=True) and not silenced,
        priority=entry.number("priority", "insertion_order", "order", default=100),
        case_sensitive=entry.flag("case_sensitive"),
        whole_words=entry.flag("match_whole_words", default=True),
        depth=min(max(depth, 1), 100),
        wakes_others=wakes_others,
        woken_by_others=not entry.flag("exclude_recursion"),
        position=_position(entry, marked, unused),
        at_depth=min(max((marked | entry).number("depth", default=4), 0), 1000),
        probability=min(max(probability, 0), 100),
        sticky=max(entry.number("sticky", default=0), 0),
        cooldown=max(entry.number("cooldown", default=0), 0),
        delay=max(entry.number("delay", default=0), 2 * marked.number("activate_only_after", default=0), 0),
        groups=tuple(entry.text("group").split(",")),
        group_weight=max(entry.number("group_weight", default=100), 0),
        group_first=entry.flag("group_override"),
        group_scoring=entry.flag("use_group_scoring"),
    )


def _keys(entry: Fields, *names: str) -> list[str]:
    """Read an entry's keys.

    `use_regex` is ignored, since SillyTavern sets it on every entry: only /slashes/ make a pattern.
    """
    if isinstance(entry.get(*names), str) and not entry.text(*names).startswith("/"):
        return entry.text(*names).split(",")
    return entry.texts(*names)


def _usable(keys: list[str], unused: list[str]) -> tuple[str, ...]:
    broken = [key for key in keys if is_broken(key.strip())]
    unused += [translatable("the pattern {key}, which is not valid", key=key[:40]) for key in broken]
    return tuple(key for key in keys if key not in broken)


def _undecorate(content: str) -> tuple[dict[str, str], str]:
    lines = content.split("\n")
    marked = list(takewhile(lambda line: line.startswith("@@"), lines))
    found = (re.match(r"@@(\w+)\s*(.*)", line) for line in marked)  # one with @@@ is a fallback, not needed
    return {each[1].lower(): each[2] for each in found if each}, "\n".join(lines[len(marked) :]).strip()


def write_entry(number: int, entry: Lore) -> dict[str, object]:
    return {
        "id": number,
        "keys": list(entry.keys),
        "secondary_keys": list(entry.secondary_keys),
        "selective": bool(entry.secondary_keys),
        "content": entry.text,
        "comment": entry.title,
        "constant": entry.always,
        "enabled": entry.enabled,
        "insertion_order": entry.priority,
        "case_sensitive": entry.case_sensitive,
        "use_regex": False,
        "extensions": {
            "selectiveLogic": _LOGIC.index(entry.logic),
            "match_whole_words": entry.whole_words,
            "scan_depth": entry.depth,
            "prevent_recursion": not entry.wakes_others,
            "exclude_recursion": not entry.woken_by_others,
            "position": _POSITIONS.index(entry.position),
            "depth": entry.at_depth,
            "probability": entry.probability,
            "useProbability": True,
            "sticky": entry.sticky,
            "cooldown": entry.cooldown,
            "delay": entry.delay,
            "group": ",".join(entry.groups),
            "group_weight": entry.group_weight,
            "group_override": entry.group_first,
            "use_group_scoring": entry.group_scoring,
        },
    }
