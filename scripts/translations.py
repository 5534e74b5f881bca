"""Lists the texts that are yet to be translated, and merges translations into the `.po` files.

    python -m scripts.translations missing > english.txt
    python -m scripts.translations merge english.txt translated.txt

Both files have a number and a text on each line, with ` || ` between plural forms and `\\n` for a line break.
In the second, a line such as `[ru]` opens each language. Merging also drops the texts that have gone.
"""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import typer
from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from dreamkin_bot.locales.catalogue import FOLDER, LANGUAGES, TRANSLATED

Forms = tuple[str, ...]  # one text, or its plural forms

_TWO_FORMS = {"es": "n != 1", "pt": "n != 1", "fr": "n > 1"}  # Babel would add a third, for whole millions
_BETWEEN = " || "
_KEPT_AS_IT_IS = re.compile(r"\{[^{}]*\}|[{}]|(?<![A-Za-z0-9/}])/(?:admin [a-z]+|[a-z]+)")
_HEADER = """\
# {name}. These translations were written by a model. Corrections are welcome.
msgid ""
msgstr ""
"Language: {language}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: {plurals}\\n"

"""

app = typer.Typer(add_completion=False)


def read(name: str, folder: Path = FOLDER) -> dict[Forms, Forms]:
    """Read a `.po` or `.pot` file, if it is there."""
    if not (folder / name).exists():
        return {}
    with (folder / name).open("rb") as file:
        return {_forms(each.id): _forms(each.string or "") for each in read_po(file) if each.id}


def fault_in(language: str, english: Forms, translated: Forms) -> str | None:
    if not (translated and all(translated)):
        return "it is missing"
    wanted = _catalogue(language).num_plurals if len(english) > 1 else 1
    if len(translated) != wanted:
        return f"it needs {wanted} form(s)"
    kept = set(_KEPT_AS_IT_IS.findall(english[-1]))
    if any(set(_KEPT_AS_IT_IS.findall(form)) != kept for form in translated):
        return f"its placeholders and commands must be just these: {' '.join(sorted(kept)) or 'none'}"
    return None


def faults(language: str, folder: Path = FOLDER) -> dict[Forms, str]:
    known = read(f"{language}.po", folder)
    found = {each: fault_in(language, each, known.get(each, ())) for each in read("messages.pot", folder)}
    return {english: fault for english, fault in found.items() if fault}


@app.command()
def missing(folder: Path = FOLDER) -> None:
    """Print each text that some language lacks, or has with a fault."""
    lacking = {english for language in TRANSLATED for english in faults(language, folder)}
    for number, english in enumerate((each for each in read("messages.pot", folder) if each in lacking), 1):
        typer.echo(f"{number} " + _BETWEEN.join(english).replace("\n", "\\n"))


@app.command()
def merge(english: Path, translated: Path, folder: Path = FOLDER) -> None:
    """Merge translations of the numbered texts. Those with a fault are named, and left out."""
    texts = {number: forms for _, number, forms in _lines(english)}
    known = {language: read(f"{language}.po", folder) for language in TRANSLATED}
    refused = []
    for language, number, forms in _lines(translated):
        if language not in known or number not in texts:
            refused.append(f"[{language}] {number}: there is no such language or text")
        elif fault := fault_in(language, texts[number], forms):
            refused.append(f"[{language}] {number}: {fault}")
        else:
            known[language][texts[number]] = forms
    for language, entries in known.items():
        _write(language, entries, folder)
    if refused:
        sys.exit("\n".join(refused))


def _lines(path: Path) -> Iterator[tuple[str, str, Forms]]:
    language = ""
    for line in filter(str.strip, path.read_text(encoding="utf-8-sig").split("\n")):
        if line.startswith("["):
            language = line.strip("[] ")
        else:
            number, _, text = line.partition(" ")
            yield language, number, tuple(text.replace("\\n", "\n").split(_BETWEEN))


def _write(language: str, entries: dict[Forms, Forms], folder: Path) -> None:
    catalogue, written = _catalogue(language), io.BytesIO()
    for english in filter(entries.__contains__, sorted(read("messages.pot", folder))):
        plural = len(english) > 1
        added = catalogue.add(
            english if plural else english[0], entries[english] if plural else entries[english][0]
        )
        added.flags.clear()
    write_po(written, catalogue, width=0, omit_header=True)
    header = _HEADER.format(name=LANGUAGES[language], language=language, plurals=catalogue.plural_forms)
    (folder / f"{language}.po").write_bytes(header.encode() + written.getvalue())


def _catalogue(language: str) -> Catalog:
    catalogue = Catalog(language)
    if language in _TWO_FORMS:
        catalogue.mime_headers = [("Plural-Forms", f"nplurals=2; plural={_TWO_FORMS[language]};")]
    return catalogue


def _forms(text: str | tuple[str, ...] | list[str]) -> Forms:
    return (text,) if isinstance(text, str) else tuple(text)


if __name__ == "__main__":
    app()
