"""No English reaches a chat past the catalogue. `test_translations.py` holds the catalogue to be whole."""

import ast
import io
import json
import re
import zipfile
from pathlib import Path

import pytest

import dreamkin_bot
import dreamkin_memory
import dreamkin_personality
from dreamkin_bot.commands.registry import COMMANDS, SIGNATURES
from dreamkin_bot.locales import catalogue
from dreamkin_bot.platforms.typed_commands import usage
from scripts import translations
from tests.bot.commands.test_every_command import DM, GROUP, USES

BOT, MEMORY, PERSONALITY = (
    Path(each.__file__).parent for each in (dreamkin_bot, dreamkin_memory, dreamkin_personality)
)
WORD = re.compile(r"[A-Za-z]{2,}")
NAMES = "Olive Sam Ida Wren Otto Narrator Dice cafe telegram UTC test-model bag-of-words"
NEVER_IN_A_CHAT = (
    "read_picture",
    "save_sheet",
    "require",
)  # only the studio and the terminal show their errors
DREAMT = ("I heard that Olive", "has a dog named")


class Wordless:
    """A translation with no Latin letters: each text of the catalogue becomes a number and its values."""

    def __init__(self):
        self.numbers = {forms[-1]: number for number, forms in enumerate(translations.read("messages.pot"))}

    def gettext(self, text):
        if text not in self.numbers:
            return text
        return " ".join([f"訳{self.numbers[text]}", *re.findall(r"\{\w+\}", text)])

    def ngettext(self, singular, plural, n):
        return self.gettext(plural)


@pytest.fixture
def wordless(monkeypatch, configure, model):
    configure(language="ja")
    model.reply = lambda asked: "はい。"
    translation = Wordless()
    monkeypatch.setattr(catalogue, "_translations", lambda locale, folder: translation)


def english_in(texts, *besides):
    """List the words that are neither names nor among those given, each with its text."""
    allowed = set(WORD.findall(" ".join([NAMES, *besides]).lower()))
    found = {text: set(WORD.findall(text.lower())) - allowed for text in texts}
    return sorted(f"{sorted(words)} in {text!r}" for text, words in found.items() if words)


def keys_under(message):
    return [key for row in message.get("reply_markup", {}).get("inline_keyboard", ()) for key in row]


def all_shown(telegram):
    return [part["text"] for message in telegram.api.shown for part in (message, *keys_under(message))]


async def press_new_buttons(telegram, shown, pressed):
    """Press each kind of button once, and then those of its answer."""
    for message in shown:
        for key in keys_under(message):
            if (kind := key["text"].split()[0]) not in pressed:
                pressed.add(kind)
                before = len(telegram.api.shown)
                telegram.api.click_button(telegram.ids["Olive"], "Olive", message, key["callback_data"])
                await telegram.settle()
                await press_new_buttons(telegram, telegram.api.shown[before:], pressed)


@pytest.mark.parametrize("then", ["nothing", "no options", "bad options", "its buttons"])
async def test_every_command_answers_in_the_catalogue_s_words_alone(telegram, wordless, then):
    uses = [(name, at, options) for name, at, options, _ in USES if "language" not in name]
    pressed = set()
    async with telegram.running():
        places = {DM: None, GROUP: await telegram.group()}
        for where in places.values():
            await telegram.say("Olive", "Wren, my dog is called Biscuit", where)
        await telegram.dream()
        for name, at, options in [
            *uses,
            ("memory", DM, {}),
            ("admin place", GROUP, {"value": "care letter"}),
        ]:
            before = len(telegram.api.shown)
            await telegram.command("Olive", name, places[at], **options)
            if then == "its buttons":
                await press_new_buttons(telegram, telegram.api.shown[before:], pressed)
            elif then != "nothing":
                for who in ("Olive", "Sam"):
                    await telegram.command(who, name, places[at], text="ぬ ぬ" * (then == "bad options"))

    typed = [value for *_, options in uses for value in options.values()]
    # What is typed stays as it is: a command's usage, its choices, and a code for /link.
    choices = [word for each in SIGNATURES for option in each.options for word in option.choices]
    verbatim = [*sorted(map(usage, SIGNATURES), key=len, reverse=True), *DREAMT]
    left_out = "|".join([*map(re.escape, verbatim), r"\b\w{4}-\w{4}-\w{4}\b"])
    shown = [re.sub(left_out, "", text) for text in all_shown(telegram)]
    assert len(shown) > len(uses)
    besides = "my dog is called Biscuit; Europe/Oslo, Norway; quick checked letter default reset; OOC"
    assert english_in(shown, *typed, *choices, besides) == []


async def test_an_export_is_in_the_reader_s_language(telegram, wordless):
    async with telegram.running():
        await telegram.say("Olive", "こんにちは")
        await telegram.command("Olive", "remember", text="猫が好き")
        await telegram.command("Olive", "export")
        packed = zipfile.ZipFile(io.BytesIO((await telegram.files("Olive"))["dreamkin.zip"]))

    written = packed.read("dreamkin.md").decode()
    assert "猫が好き" in written
    assert english_in(written.splitlines(), "Dreamkin") == []


async def test_what_is_wrong_with_a_card_is_said_in_the_reader_s_language(telegram, wordless):
    entries = [{"content": ""}, {"content": "@@ぬ\nぬ", "keys": ["/(/"], "position": 9}]
    card = {"name": "ぬ", "first_mes": "ぬ", "extensions": {"ぬ": 1}, "character_book": {"entries": entries}}
    files = [
        ("ぬ.json", b"{}"),
        ("ぬ.json", b"\xff\xd8"),
        ("ぬ.json", b"[" * 100_000),
        ("ぬ.toml", b"\xff"),
        ("ぬ.toml", b""),
        ("ぬ.toml", b'name = ""'),
        ("ぬ.toml", b'nmae = "x"'),
        ("ぬ.toml", b'name = "' + b"x" * 500 + b'"'),
        ("ぬ.json", json.dumps(card).encode()),
    ]
    async with telegram.running():
        cafe = await telegram.group()
        answers = [await telegram.upload("Ida", cafe, name, data) for name, data in files]

    assert len(set(answers)) == len(files)
    assert english_in(answers, "json toml name nmae") == []


@pytest.mark.parametrize("answer", [(401, {"error": {"message": "ぬ"}}), (503, {"error": "ぬ"}), ""])
async def test_the_operator_is_told_why_a_dream_failed_in_their_language(telegram, wordless, model, answer):
    model.dream = lambda asked: answer
    async with telegram.running():
        await telegram.say("Olive", "my dog is called Biscuit")
        told = await telegram.command("Olive", "admin dream")

    assert (model.url if answer else "test-model") in told
    assert english_in([told], "http") == []


def prose_in(node):
    """Find the sentences that are written out under a node, other than those marked for the catalogue."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Call(ast.Attribute(ast.Name("logger" | "re"))):
            return
        case ast.Call(ast.Name("_" | "N_" | "ngettext" | "translatable"), _, values):
            children = values
        case ast.Constant(str(text)):
            if re.search(r"[A-Za-z]{2,}[,.:]? +[A-Za-z]{2,}", text) and text not in COMMANDS:
                yield text
            return
        case _:
            children = ast.iter_child_nodes(node)
    for child in children:
        yield from prose_in(child)


def trees(*paths):
    files = [file for path in paths for file in ([path] if path.is_file() else path.rglob("*.py"))]
    assert files
    return [ast.parse(file.read_bytes()) for file in files]


def prose_given_to(called, *paths):
    nodes = [node for tree in trees(*paths) for node in ast.walk(tree)]
    outside = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name in NEVER_IN_A_CHAT]
    calls = {node for node in nodes if isinstance(node, ast.Call)}.difference(*map(ast.walk, outside))
    matching = [call for call in calls if re.fullmatch(called, ast.unparse(call.func))]
    assert matching
    return [text for call in matching for text in prose_in(call)]


def test_no_sentence_of_a_command_or_a_notice_is_left_out_of_the_catalogue():
    assert [text for tree in trees(BOT / "commands") for text in prose_in(tree)] == []
    offered = {"admin circles carry"}  # a command that a notice's button gives
    shown = "post_notice|Remark|Response|OutgoingNotice"
    assert set(prose_given_to(shown, BOT / "chat", BOT / "safety", BOT / "platforms")) <= offered


def test_the_errors_that_a_chat_shows_can_be_translated():
    of_a_dream = BOT / "llm", MEMORY / "language", MEMORY / "dreams", PERSONALITY / "growth"
    assert (
        prose_given_to("(Model|CapReached|InvalidAnswer|PromptTooLong|ContentRefused)Error", *of_a_dream)
        == []
    )

    of_a_card = PERSONALITY / "authoring", PERSONALITY / "character", MEMORY / "base" / "toml_file.py"
    assert prose_given_to(r"(Dreamkin|Value)Error|unused\.append", *of_a_card) == []
