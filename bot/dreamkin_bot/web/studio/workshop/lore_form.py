"""The list of lore entries and the form that edits one, for a character or a world."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Form, Request

from dreamkin_bot.web.form_faults import FieldError
from dreamkin_bot.web.rendering import Typed, as_typed, result_page
from dreamkin_bot.web.studio.character_files import Position, filled_in, find_entry, put, version_of
from dreamkin_bot.web.studio.context import matcher
from dreamkin_memory import DreamkinError
from dreamkin_personality.authoring.sheet_files import try_patterns
from dreamkin_personality.character.macros import USER, name_character
from dreamkin_personality.character.world import Lore

_PAGE = 20
_KEY = re.compile(r'\s*+(?:"(.{1,500}?)"|(/.{1,500}?/[a-z]*+|[^,，、]++))\s*+(?:[,，、]|$)')
_LISTS = ("keys", "secondary_keys", "groups")
_SWITCHES = tuple(name for name, field in Lore.model_fields.items() if field.annotation is bool)
_PLACEMENT = "placement"  # the field for an entry's `position`, since that name says which entry is meant


def lore_listing(lore: Sequence[Lore], knower: str, query: str, page: int) -> dict[str, object]:
    """Give what lore_entries.html shows. In an entry's opening, `knower` stands in for {{char}}."""
    matches = matcher(query)
    found = [
        (at, each) for at, each in enumerate(lore) if matches(" ".join([each.title, *each.keys, each.text]))
    ]
    return {
        "q": query,
        "result_page": result_page(found, page, _PAGE),
        "with_names": lambda text: name_character(text, knower).replace(USER, "You"),
        "version_of": version_of,
        "blank": Lore.model_construct(text=""),
        "typed_keys": _as_typed_keys,
    }


@dataclass(frozen=True)
class LoreEdit:
    """One entry that is added, changed or removed."""

    values: Mapping[str, object]
    version: str
    position: int | None
    remove: bool

    @property
    def outcome(self) -> str:
        return "Removed." if self.remove else "Saved."

    def applied_to(self, lore: Sequence[Lore]) -> tuple[Lore, ...]:
        """A setting that was not sent stays as it was."""
        at = find_entry(lore, self.position, self.version, removing=self.remove)
        before = {} if at is None else lore[at].model_dump()
        return put(lore, at, None if self.remove else _checked({**before, **self.values}))


async def _lore_edit(
    request: Request, version: Typed = "", position: Position = None, remove: Annotated[bool, Form()] = False
) -> LoreEdit:
    form = {key: as_typed(text) for key, text in (await request.form()).items() if isinstance(text, str)}
    values: dict[str, object] = {
        **{key: text for key, text in form.items() if key in Lore.model_fields and key != "position"},
        **({"position": form[_PLACEMENT]} if _PLACEMENT in form else {}),
        **{key: _keys_in(form[key]) for key in _LISTS if key in form},
        **{key: key in form for key in _SWITCHES},
    }
    return LoreEdit(values, version, position, remove)


EditedLore = Annotated[LoreEdit, Depends(_lore_edit)]


def _keys_in(typed: str) -> list[str]:
    """Part keys at commas and line ends. A /pattern/, or a key in quotation marks, keeps its commas."""
    keys = []
    for line in map(str.strip, typed.split("\n")):
        keys += [quoted or key.strip() for quoted, key in _KEY.findall(line)]
    return [key for key in keys if key]


def _as_typed_keys(keys: Sequence[str]) -> str:
    """Write keys so that they are read back as they are."""
    return "\n".join(key if _keys_in(key) == [key] else f'"{key}"' for key in keys)


def _checked(values: dict[str, object]) -> Lore:
    try:
        entry = filled_in(Lore, values)
        try_patterns([entry])
    except DreamkinError as error:
        text = str(error)
        raise FieldError(getattr(error, "field", "") or "keys", text[:1].upper() + text[1:]) from None
    return entry
