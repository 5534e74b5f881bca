"""How the fields of a character stand in its form, and how they are read back."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from dreamkin_bot.web.form_faults import FieldError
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
    "Who they are": (
        Field(
            "essence",
            "In a sentence or two",
            "Write to them: “You are…”. If it is in the diary, the diary follows your edit.",
        ),
        Field("want", "What they want"),
        Field("backstory", "Backstory"),
        Field(
            "description",
            "Description",
            "Looks, manner, anything else. {{user}} stands for whoever they talk with.",
        ),
        Field("scenario", "Setting"),
        Field("directions", "Your directions", "Instructions for the model that plays them."),
        Field("system_prompt", "System prompt", "It opens the prompt."),
        Field("post_history", "Last instructions", "They follow the latest message."),
        Field("depth_prompt", "Note among the messages"),
    ),
    "How they start out (this can grow with time)": (
        Field("temperament", "Temperament"),
        Field("flaw", "Flaw"),
        Field("voice", "How they talk"),
        _lines("habits", "Habits", "Such as “When someone is sad, you make tea”."),
        _lines("interests", "Interests"),
        _lines("opinions", "Opinions"),
        _lines("relationships", "Relationships"),
        _lines("circumstances", "Circumstances"),
        _lines("aims", "Aims", "Up to three."),
    ),
    "Things they say": (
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


def version_of_form(form: Mapping[str, str]) -> str:
    """Note how each field stood, so that an edit can be merged with one made elsewhere."""
    return ".".join(map(_digest, form.values()))


def own_changes(character: Character, form: Mapping[str, str], version: str) -> dict[str, str]:
    """Keep the fields that were edited in this form. One that was edited elsewhere too is refused, once."""
    now = to_form(character)
    began = dict(zip(now, version.split("."), strict=False))
    typed = {key: text for key, text in ({"curated": ""} | dict(form)).items() if key in now}
    edited = {
        key: text for key, text in typed.items() if _digest(text) != began.get(key) and text != now[key]
    }
    for key in (key for key in edited if began.get(key) != _digest(now[key])):
        settled = ".".join(_digest(now[each]) if each == key else began.get(each, "") for each in now)
        raise FieldError(
            key,
            f"This has changed since you opened the page, to “{now[key]}”. Save again to keep yours instead.",
            {"version": settled},
        )
    return edited


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:8]


def from_form(character: Character, form: Mapping[str, str]) -> dict[str, object]:
    """Read a character's values from its form.

    A field that was left as it stood keeps its value exactly, whatever lines or rules are in it.
    """
    shown = to_form(character)
    typed = shown | dict(form)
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
