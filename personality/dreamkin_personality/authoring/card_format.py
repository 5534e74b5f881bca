"""Turns a Character Card, V1, V2 or V3, into a character, and a character into a PNG card."""

import base64
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import Image, PngImagePlugin
from pydantic import ValidationError

from dreamkin_memory import tidy_name, translatable
from dreamkin_personality.authoring.json_fields import Fields
from dreamkin_personality.authoring.lorebooks import read_book, write_entry
from dreamkin_personality.character.definition import Character, Credits
from dreamkin_personality.character.macros import name_character, unknown_macros
from dreamkin_personality.character.portrayal import sections

_TELLTALE = ("first_mes", "personality", "scenario", "mes_example", "char_persona", "char_greeting")
_EXTRAS = ("source", "creator_notes_multilingual")
_START = re.compile(r"<start>", re.IGNORECASE)

_PLAIN_SIZE = (400, 600)
_TINTS = {
    "red": "#b5524b",
    "green": "#5b8c5a",
    "yellow": "#c9a227",
    "blue": "#4a6fa5",
    "magenta": "#9a5b94",
    "cyan": "#4b9ca3",
}


def is_card(file: Fields) -> bool:
    card = file.table("data") | file
    bare = card.values.keys() - {"data"} == {"name", "description"}
    declared = file.text("spec").lower().startswith("chara_card") and "name" in card
    return declared or bare or any(name in card for name in _TELLTALE)


def read_card(file: Fields, fallback_name: str, unused: list[str]) -> Character:
    """Turn a card into a character. Whatever has no counterpart here is added to `unused`."""
    card = file.table("data") | file  # V2 and V3 cards repeat the V1 fields outside `data`
    character = _character(card, fallback_name, unused)
    with suppress(ValidationError):
        ours = Character.model_validate(card.table("extensions").get("dreamkin"))
        if _character(Fields.of(write_card(ours)), fallback_name, []) == character:  # not edited since
            return ours
    if isinstance(extensions := card.get("extensions"), dict) and (
        names := [name[:40] for name, value in extensions.items() if value and name != "depth_prompt"]
    ):
        unused.append(translatable("its extensions ({names})", names=", ".join(map(tidy_name, names[:8]))))
    unused += [translatable("its {name}", name=name) for name in _EXTRAS if card.get(name)]
    if any(asset.text("type") != "icon" for asset in card.tables("assets")):
        unused.append(translatable("its assets other than the icon"))
    unused += [
        translatable("the macro {name}", name="{{" + name + "}}")
        for name in sorted(
            {name for text in _texts_in(character.model_dump()) for name in unknown_macros(text)}
        )
    ]
    return character


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _character(card: Fields, fallback_name: str, unused: list[str]) -> Character:
    name = tidy_name(card.text("name", "char_name")) or tidy_name(fallback_name) or "Nameless"
    called = tidy_name(card.text("nickname")) or name

    def text(*names: str) -> str:
        return name_character(card.text(*names), called)

    def texts(field: str) -> tuple[str, ...]:
        return tuple(name_character(each, called) for each in card.texts(field))

    at_depth = card.table("extensions").table("depth_prompt")
    return Character(
        name=name,
        description=text("description", "char_persona"),
        temperament=text("personality"),
        scenario=text("scenario", "world_scenario"),
        system_prompt=text("system_prompt"),
        post_history=text("post_history_instructions"),
        depth_prompt=name_character(at_depth.text("prompt"), called),
        depth=min(max(at_depth.number("depth", default=4), 0), 1000),
        greeting=text("first_mes", "char_greeting"),
        other_greetings=texts("alternate_greetings"),
        group_greetings=texts("group_only_greetings"),
        examples=tuple(_START.split(text("mes_example", "example_dialogue"))),
        credits=Credits(
            creator=card.text("creator"),
            version=card.text("character_version"),
            notes=card.text("creator_notes", "creatorcomment"),
            tags=tuple(card.texts("tags")),
        ),
        lore=tuple(
            entry.model_copy(update={"text": name_character(entry.text, called)})
            for entry in read_book(card.table("character_book"), unused)
        ),
    )


def write_card(character: Character) -> dict[str, Any]:
    """The `data` of a card. The whole character rides along as an extension, so Dreamkin loses nothing."""
    own_fields = dict.fromkeys(("description", "temperament", "scenario", "directions"), "")
    opening, *rest = sections(character.model_copy(update=own_fields))
    if character.habits:
        rest.append(f"Your habits: {' '.join(character.habits)}")
    ours = [opening, *rest] if character.essence or rest else []
    return {
        "name": character.name,
        "description": "\n\n".join([character.description, *ours]).strip(),
        "personality": character.temperament,
        "scenario": character.scenario,
        "first_mes": character.greeting,
        "mes_example": "\n".join(f"<START>\n{example}" for example in character.examples),
        "creator_notes": character.credits.notes,
        "system_prompt": character.system_prompt,
        "post_history_instructions": f"{character.directions}\n{character.post_history}".strip(),
        "alternate_greetings": list(character.other_greetings),
        "group_only_greetings": list(character.group_greetings),
        "tags": list(character.credits.tags),
        "creator": character.credits.creator,
        "character_version": character.credits.version,
        "character_book": {
            "entries": [write_entry(number, entry) for number, entry in enumerate(character.lore)],
            "extensions": {},
        },
        "extensions": {
            "dreamkin": character.model_dump(mode="json", exclude_defaults=True),
            "depth_prompt": {"prompt": character.depth_prompt, "depth": character.depth, "role": "system"},
        },
    }


def as_png(character: Character, avatar: bytes | None) -> bytes:
    data, chunks, saved = write_card(character), PngImagePlugin.PngInfo(), io.BytesIO()
    for chunk, version in (("chara", 2), ("ccv3", 3)):
        card = {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data}
        chunks.add_text(chunk, base64.b64encode(json.dumps(card).encode()).decode())
    plain = Image.new("RGB", _PLAIN_SIZE, _TINTS[character.colour])
    (Image.open(io.BytesIO(avatar)) if avatar else plain).save(saved, "PNG", pnginfo=chunks)
    return saved.getvalue()
