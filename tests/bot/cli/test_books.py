import zipfile
from pathlib import Path

import pytest

FACT = "The heron nests in alder trees."


def epub(path, chapter=f"<html><body><h1>Birds</h1><p>{FACT}</p></body></html>"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr(
            "META-INF/container.xml", '<container xmlns="c"><rootfile full-path="a/book.opf"/></container>'
        )
        book.writestr(
            "a/book.opf",
            '<package xmlns="p"><title>birds</title><item id="c" href="one%20two.xhtml"/><itemref idref="c"/></package>',
        )
        book.writestr("a/one two.xhtml", chapter)


def pdf(path):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def table(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, words = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(300, 300)
    page[NameObject("/Resources")] = table(
        Font=table(F=table(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")))
    )
    words.set_data(f"BT /F 12 Tf ({FACT}) Tj ET".encode())
    page.replace_contents(words)
    writer.write(path)


WRITERS = {
    "birds.md": lambda path: path.write_text(f"# Birds\n\n{FACT}"),
    "birds.TXT": lambda path: path.write_bytes(f"\ufeff{FACT}\r\n".encode()),
    "birds.pdf": pdf,
    "other name.epub": epub,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_books_passage_comes_last_in_the_prompt_with_its_title(dreamkin, model, name):
    WRITERS[name](Path(name))
    dreamkin(["shelf", "add", name])

    why = dreamkin("chat --user Sam", "Where does the heron nest?", "/why").out

    last_note = model.asked[-1].last.partition("\n</notes>")[0].splitlines()[-1]
    assert last_note.startswith('You have read, in "birds": ')
    assert FACT in last_note
    assert "Read from “birds”." in why


def test_a_book_is_one_characters_and_leaves_without_taking_the_chat_with_it(dreamkin, model):
    Path("birds.md").write_text("\n\n".join(f"{n}. {FACT * 20}" for n in range(3)))
    for _ in range(2):
        dreamkin("shelf add birds.md --character Otto")
    assert dreamkin("shelf list").out == "Otto: “birds”, 3 passages\n"
    model.reply = lambda asked: "In alder trees." if "alder" in asked.text else "No idea."

    assert (
        dreamkin("chat --user Sam --character Wren", "Where does the heron nest?").out == "Wren: No idea.\n"
    )
    assert "alder" in dreamkin("chat --user Sam --character Otto", "Where does the heron nest?").out
    assert "search_books" in str(model.asked[-1].body["tools"])

    dreamkin("shelf remove BIRDS")
    assert dreamkin("shelf list").out == ""
    assert "alder" in dreamkin("log --user Sam").out
    assert "No idea" in dreamkin("chat --user Ana --character Otto", "Where does the heron nest?").out


@pytest.mark.parametrize(
    ("name", "write", "complaint"),
    [
        ("a.pdf", lambda path: path.write_text("no"), "cannot be read as a PDF"),
        ("a.epub", lambda path: path.write_text("no"), "cannot be read as an EPUB"),
        ("a.epub", lambda path: epub(path, "a" * 21_000_000), "past the limit"),
        ("a.txt", lambda path: path.write_text(" \n"), "holds no text"),
        ("a.docx", lambda path: path.write_text("no"), "Give it Markdown, text, PDF or EPUB"),
        ("a.txt", lambda path: None, "Cannot read a.txt"),
    ],
)
def test_what_is_no_book_is_refused_in_one_line(dreamkin, name, write, complaint):
    write(Path(name))

    assert complaint in dreamkin(f"shelf add {name}", fails=True).error
    assert dreamkin("shelf list").out == ""
