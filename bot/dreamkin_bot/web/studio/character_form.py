"""How the fields of a character stand in its form, and how they are read back."""

from collections.abc import Mapping
from dataclasses import dataclass

from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.dials import Dial

_RULE = "\n---\n"  # between texts that may run to several lines


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    hint: str = ""
    between: str | None = None  # the parts of a list


def _lines(key: str, label: str, hint: str = "") -> Field:
    return Field(key, label, f"{hint} One to a line.".strip(), "\n")


def _passages(key: str, label: str) -> Field:
    return Field(key, label, "Put a line of --- between them.", _RULE)


GROUPS = {
    "Identity": (
        Field(
            "essence",
            "Essence",
            "A sentence or two, addressed as “you”. If it is published, the diary follows your edit.",
        ),
        Field("want", "What they want"),
        Field("backstory", "Backstory"),
        Field("description", "Description", "In any person, as cards have it."),
        Field("scenario", "Setting"),
        Field("directions", "Your directions"),
    ),
    "Where growth starts from": (
        Field("temperament", "Temperament"),
        Field("flaw", "Flaw"),
        Field("voice", "Voice"),
        _lines("habits", "Habits", "Each opens with its occasion."),
        _lines("interests", "Interests"),
        _lines("opinions", "Opinions"),
        _lines("relationships", "Relationships"),
        _lines("circumstances", "Circumstances"),
        _lines("aims", "Aims", "Up to three."),
    ),
    "Set lines": (
        Field("greeting", "Greeting"),
        _passages("other_greetings", "Other greetings"),
        _passages("group_greetings", "Greetings for a group"),
        _passages("examples", "Sample dialogue"),
        Field("when_unsure", "For “I don’t remember”"),
        Field("when_stuck", "For “try me again”"),
    ),
}
_FIELDS = [field for group in GROUPS.values() for field in group]
_PLAIN = ("mood", "colour", "avatar_url")


def to_form(character: Character) -> dict[str, str]:
    held = dict(character)
    texts = {f.key: f.between.join(held[f.key]) if f.between else held[f.key] for f in _FIELDS}
    return (
        {key: text.replace("\r\n", "\n").replace("\r", "\n") for key, text in texts.items()}
        | {key: held[key] for key in _PLAIN}
        | {dial.value: str(character.dials[dial]) for dial in Dial}
        | {"care": character.care or "", "curated": "on" if character.curated else ""}
    )


def from_form(character: Character, form: Mapping[str, str]) -> dict[str, object]:
    """Read a character's values from its form.

    A field that was left as it stood keeps its value exactly, whatever lines or rules are in it.
    """
    shown = to_form(character)
    typed = shown | {"curated": ""} | dict(form)
    texts = {
        f.key: typed[f.key].split(f.between) if f.between else typed[f.key]
        for f in _FIELDS
        if typed[f.key] != shown[f.key]
    }
    return {
        **dict(character),
        **texts,
        **{key: typed[key] for key in _PLAIN},
        "dials": {dial.value: typed[dial] for dial in Dial},
        "care": typed["care"] or None,
        "curated": bool(typed["curated"]),
    }
