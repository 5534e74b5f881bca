"""Text that is English in logs and terminals, and that a chat can show in its reader's language."""

from typing import Self


class Translatable(str):
    """English that keeps its template and values, for a catalogue to word afresh.

    `str()` of it, or of an error made from it, keeps them too. Joining it to other text does not.
    """

    template: str
    values: dict[str, str | int]

    def __str__(self) -> Self:
        return self


def translatable(template: str, /, **values: object) -> Translatable:
    """Fill in a text's {placeholders}, and mark it for the catalogue. An `int` has its thousands grouped."""
    kept = {name: value if isinstance(value, int) else str(value) for name, value in values.items()}
    shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in kept.items()}
    text = Translatable(template.format(**shown))
    text.template, text.values = template, kept
    return text
