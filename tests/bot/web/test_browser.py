"""An author's day in headless Chromium, with markup planted in every field."""

import asyncio
import io
import json
import re
import threading
from urllib.parse import urlencode, urlsplit

import discord
import pytest
from axe_playwright_python.async_playwright import Axe
from PIL import Image
from playwright.async_api import async_playwright, expect

from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.transfer.import_file import FileImport
from dreamkin_bot.web.studio.application import studio_open
from tests.support.browsing import CHROMIUM, launch
from tests.support.furnishing import furnish
from tests.support.servers import missing
from tests.support.sleeper import finding
from tests.support.token_checks import Platforms

expect.set_options(timeout=60_000)
MARK = "\"'></textarea></title><img id=x src=x onerror=f()>{{7*7}}"

NEWEST = ".newest:not(.htmx-added)"  # for an instant after a swap, a line still has its old classes


@pytest.fixture
async def browser():
    if not CHROMIUM:
        missing("there is no chromium on PATH")
    async with async_playwright() as playwright:
        yield await launch(playwright)


async def open_page(browser, address, faults, **options):
    page = await (await browser.new_context(**options)).new_page()
    page.set_default_timeout(60_000)
    page.on("console", lambda message: faults.append(message.text))  # where a breach of the policy is told
    page.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    await page.goto(address)
    await page.wait_for_url(re.compile(r":\d+/(setup)?$"))
    return page


async def click(page, label, role="button"):
    async with page.expect_navigation():
        await page.get_by_role(role, name=label).first.click()
    await stays_text(page)


async def barriers(page):
    """What axe finds in the way of someone who uses a screen reader or a keyboard, or sees poorly."""
    found = (await Axe().run(page)).response["violations"]
    return [(page.url, each["id"], each["nodes"][0]["html"][:120]) for each in found]


async def stays_text(page):
    assert not await page.locator("#x, [onerror]").count(), page.url


async def test_an_author_searches_edits_teaches_and_publishes_without_script(
    browser, entrance, installation, diary, model
):
    furnish(installation, MARK)
    model.reply, faults = lambda asked: f"Try a fork.{MARK}", []
    page = await open_page(browser, entrance, faults, java_script_enabled=False)

    await click(page, "Memories", "link")
    await click(page, "DMs", "link")
    await page.get_by_label("Search", exact=True).fill(f"hoover.{MARK}")
    await click(page, "Search")
    await click(page, "dog named Biscuit", "link")
    await page.get_by_text("Reword it", exact=True).click()
    await page.get_by_label("How should it be worded?").fill(f"Biscuit has made peace.{MARK}")
    await click(page, "Save the new wording")
    await click(page, "Publish")

    await click(page, "Characters", "link")
    await click(page, "Talk with Wren", "link")
    await page.get_by_label("Your message").fill(f"How do I dig?{MARK}")
    await click(page, "Send")
    async with page.expect_navigation():
        await page.get_by_role("link", name="Edit or teach").last.click()
    await page.get_by_label("should have said").fill(f"Use a spade.{MARK}")
    await page.get_by_label("A lesson").fill(f"Spades first{MARK}")
    await click(page, "Save my wording")
    await expect(page.get_by_text(f"Use a spade.{MARK}").first).to_be_visible()
    async with page.expect_navigation():
        await page.get_by_role("link", name="Why?").last.click()
    await click(page, "See all the details", "link")
    await click(page, "See it in its conversation", "link")
    await click(page, "Choose lines to publish…", "link")
    await click(page, "Preview as a visitor")
    await click(page, "Publish")

    visitor = await open_page(browser, str(diary.base_url), faults)
    await click(visitor, "Wren’s diary", "link")
    for text in (f"Biscuit has made peace.{MARK}", f"Use a spade.{MARK}"):
        await expect(visitor.get_by_text(text)).to_be_visible()
    await expect(visitor.get_by_text("hoover")).to_have_count(0)
    await click(visitor, "Talk with Wren", "link")
    for text in (f"Who is Biscuit?{MARK}", "Go on"):
        await visitor.get_by_label("Your message").fill(text)
        async with visitor.expect_navigation():
            await visitor.keyboard.press("Enter")
    await visitor.reload()
    await visitor.go_back()
    await stays_text(visitor)
    await expect(visitor.get_by_text(f"Try a fork.{MARK}")).to_have_count(2)
    assert f"Who is Biscuit?{MARK}" in model.prompts()[-1]
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.timeout(300)
async def test_on_a_phone_every_page_fits_passes_axe_and_keeps_planted_markup_as_text(
    browser, entrance, installation, diary
):
    made, faults, name = furnish(installation, MARK), [], f"Ivy{MARK}"
    page = await open_page(browser, entrance, faults, viewport={"width": 360, "height": 700})
    studio = page.url.rstrip("/")
    book = {"entries": [{"keys": [MARK], "secondary_keys": [MARK], "content": MARK, "name": MARK}]}
    card = dict.fromkeys(("description", "personality", "scenario", "first_mes", "mes_example"), MARK)
    card = {"spec": "chara_card_v2", "data": card | {"name": name, "character_book": book}}
    await page.goto(f"{studio}/workshop")

    await page.get_by_label("Drop in a card").set_input_files(upload(f"{MARK}.json", json.dumps(card)))
    await click(page, "Bring it in")
    await page.get_by_label("In a sentence or two").fill(MARK)
    await click(page, "Save")
    await click(page, "Values", "link")
    await page.get_by_label("In their own words").fill(MARK)
    await click(page, "Add")
    for _ in ("the facet", "the essence"):
        await click(page, re.compile("^Publish"))

    await page.goto(f"{studio}/health")
    faults += await barriers(page)
    mind, query = f"{studio}/minds/{made.mind.id}", urlencode({"name": name})
    memory = f"{mind}/memories/{made.memories[-1].id}"
    for address in (
        *(f"{studio}/{part}" for part in ("", "minds", "workshop", "published", "audit", "setup/character")),
        *(
            f"{studio}/workshop/{part}?{query}"
            for part in ("character", "facets", "lore", "talk", "history", "manage")
        ),
        *(f"{mind}/{part}" for part in ("memories", "contradictions", "conversations", "growth", "dreams")),
        *(
            f"{mind}/{part}"
            for part in ("graph", f"graph?{query}", "replies", f"replies/{made.replies[7].id}")
        ),
        *(memory, f"{memory}/erase", f"{mind}/messages/{made.said[0].id}"),
        *(str(diary.base_url.join(part)) for part in ("/", "/characters/2", "/characters/2/talk")),
    ):
        await page.goto(address)
        await stays_text(page)
        assert MARK in await page.locator("main").text_content(), address
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, address
        faults += await barriers(page)
    assert not faults, "\n".join(map(str, faults))


async def say(page, text):
    await page.keyboard.type(text)
    await page.keyboard.press("Enter")


async def test_a_chat_streams_and_takes_commands_by_keyboard_alone_in_the_dark(browser, entrance, model):
    read, faults = threading.Event(), []

    def slowly(asked):
        yield "Oh *dear* me. First things first. And "
        assert read.wait(90)
        yield "then the rest."

    model.reply = slowly
    page = await open_page(browser, entrance, faults, color_scheme="dark")
    faults += await barriers(page)
    async with page.expect_navigation():
        await page.get_by_role("link", name="Talk with Wren").press("Enter")
    box, thread = page.get_by_label("Your message"), page.locator("#thread")

    await expect(box).to_be_focused()
    await say(page, "my locker code is 4471")
    await expect(page.locator(".writing em")).to_have_text("dear")
    held = asyncio.Queue()
    await page.route(page.url, lambda route: held.put_nowait(route), times=1)
    await say(page, "and one more thing")
    await expect(page.locator("#sending")).to_have_text("and one more thing")
    await (await held.get()).continue_()
    await expect(thread).to_contain_text("and one more thing")
    await expect(page.locator("#sending")).to_be_empty()
    await page.keyboard.type("typed meanwhile")
    model.reply = lambda asked: "And that thing too."
    read.set()
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("And that thing too.")
    await expect(thread).to_contain_text("And then the rest.")
    await expect(box).to_have_value("typed meanwhile")
    await expect(page.locator(".message.mine").first).to_have_css("justify-items", "end")
    await page.reload()
    await expect(box).to_have_value("typed meanwhile")

    model.reply = lambda asked: "A second thought."
    await expect(page.locator(".writing")).to_have_count(0)
    await page.get_by_role("button", name="Another take").press("Enter")
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("A second thought.")
    await expect(page.locator(".writing")).to_have_count(0)
    await page.get_by_role("link", name="Why?").last.press("Enter")
    await expect(page.get_by_role("heading", name="Why this reply")).to_be_focused()
    faults += await barriers(page)
    await page.keyboard.press("Escape")
    await page.get_by_role("link", name="Edit or teach").last.press("Enter")
    await page.get_by_label("should have said").fill("In my words.")
    await page.get_by_role("button", name="Save my wording").press("Enter")
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("In my words.")
    await expect(page.locator("#panel")).to_be_hidden()

    model.dream = finding({"my locker code is 4471": "Sam's locker in Oslo has the code 4471."})
    await page.get_by_role("link", name="Memory", exact=True).press("Enter")
    await page.get_by_role("button", name="Dream now").press("Enter")
    await expect(thread).to_contain_text("was not sure of this")
    await page.get_by_role("button", name="Yes, remember it").press("Enter")
    await expect(thread).not_to_contain_text("was not sure of this")
    await box.fill("/export")
    await box.press("Enter")
    async with page.expect_download() as export:
        await page.get_by_role("link", name="Download dreamkin.zip").press("Enter")
    assert (await export.value).suggested_filename == "dreamkin.zip"

    await box.fill("/forg")
    await expect(page.locator("#commands button:visible")).to_have_count(1)
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    await say(page, "everything")
    await expect(thread).to_contain_text("cannot be undone")
    faults += await barriers(page)
    await page.get_by_role("button", name="Erase it all").press("Enter")
    await expect(thread).not_to_contain_text("4471")
    assert not faults, "\n".join(map(str, faults))


async def test_typed_work_outlasts_another_tab_a_refusal_and_a_restart(browser, installation):
    async with studio_open(installation) as entrance:
        page = await open_page(browser, entrance, [])
        studio = page.url
        await page.goto(f"{studio}workshop/character?name=Wren")
        await page.get_by_label("Backstory").fill("Hours of work.")
        await click(page, "Lore", "link")
        await click(page, "Profile", "link")
        await expect(page.get_by_label("Backstory")).to_have_value("Hours of work.")
        await page.get_by_label("Aims").fill("a\nb\nc\nd")
        await page.get_by_role("button", name="Save Wren").click()
        await expect(page.locator("label:has([name=aims]) + [role=alert]")).to_contain_text(
            "3 of these at most"
        )
        await page.get_by_label("Aims").fill("a")
        await click(page, "Save Wren")
        assert installation.roster.get("Wren").backstory == "Hours of work."
        await expect(page.get_by_text("not saved yet")).to_have_count(0)
        await click(page, "Talk", "link")

    await say(page, "a long message")
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    same_port = installation.settings.studio.model_copy(update={"port": urlsplit(studio).port})
    installation.settings = installation.settings.model_copy(update={"studio": same_port})
    async with studio_open(installation) as entrance:
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text("in another tab")
        await (await page.context.new_page()).goto(entrance)
        await page.get_by_label("Your message").press("Enter")
        await expect(page.locator("#thread")).to_contain_text(re.compile("a long message.*Mm-hm", re.DOTALL))


@pytest.fixture
def _discord(monkeypatch):
    with Platforms() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.url)
        yield


@pytest.mark.timeout(300)
@pytest.mark.usefixtures("_discord")
async def test_a_new_installation_is_set_up_given_a_history_and_managed(browser, model, monkeypatch):
    for key in ("BASE_URL", "NAME"):
        monkeypatch.delenv(f"DREAMKIN_MODEL__{key}")
    installation, faults = Installation.open(), []
    async with studio_open(installation) as entrance:
        page = await open_page(browser, entrance, faults)
        await page.get_by_label("Where it comes from").select_option("other")
        await page.get_by_label("Its address").fill(f"{model.url}/v1")
        await page.get_by_label("The model’s name").fill("chosen")
        faults += await barriers(page)
        await click(page, "Test it and go on")
        card = json.dumps({"name": "Ivy", "description": "A gardener.", "first_mes": "Hello, {{user}}."})
        await page.get_by_label("Drop in a card").set_input_files(upload("ivy.json", card))
        await click(page, "Bring it in")
        await page.get_by_label("What should the characters call you?").fill("Maya")
        await click(page, "Choose and go on")
        faults += await barriers(page)
        await page.get_by_role("form", name="Discord").get_by_label("The bot’s token").fill("1:good")
        await click(page, "Test, and show the invite link")
        await expect(page.locator("a[href^='https://discord.com/oauth2']")).to_be_visible()
        await click(page, "Start talking with Ivy", "link")
        await expect(page.locator("#thread")).to_contain_text("Hello, Maya.")
        await say(page, "hello")
        await expect(page.locator("#thread")).to_contain_text("Mm-hm.")

        await click(page, "Edit Ivy", "link")
        await click(page, "History", "link")
        lines = "".join(f"13/01/2024, 10:{n:02} - Maya: old line {n}\n" for n in range(50))
        await page.get_by_label("A file of your chats").set_input_files(upload("chat.txt", lines))
        seen, run = threading.Event(), FileImport.run
        monkeypatch.setattr(FileImport, "run", lambda *given, **named: seen.wait(90) and run(*given, **named))
        await page.get_by_role("button", name="Import", exact=True).click()
        await expect(page.get_by_role("progressbar")).to_be_visible()
        seen.set()
        await expect(page.locator("#job")).to_contain_text("Imported 50 messages")
        await click(page, "Talk", "link")
        await page.get_by_text("old line 10", exact=True).scroll_into_view_if_needed()
        await page.locator(".scroller").evaluate("scroller => scroller.scrollTop = -1e6")
        await expect(page.get_by_text("old line 0", exact=True)).to_be_attached()

        await manage_ivy(page)
        faults += await give_a_world(page, installation)
        await click(page, "Health", "link")
        await expect(page.get_by_role("img", name="Tokens spent on each day")).to_be_visible()
    await installation.close()
    assert not faults, "\n".join(map(str, faults))


async def manage_ivy(page):
    await click(page, "Edit Ivy", "link")
    await click(page, "Manage", "link")
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "PNG")
    await page.get_by_label("A new picture").set_input_files(upload("ivy.png", picture.getvalue()))
    await click(page, "Use this picture")
    await page.get_by_label("New name").fill("Ivo")
    await click(page, "Rename")
    await expect(page.locator("img[src$='name=Ivo']")).to_have_js_property("naturalWidth", 480)
    await page.get_by_label("Name of the copy").fill("Fern")
    await click(page, "Make a copy")
    await click(page, "Manage", "link")
    async with page.expect_download() as card:
        await page.get_by_role("link", name="Download the card").click()
    assert (await card.value).suggested_filename == "fern.png"
    await page.get_by_label("To go ahead").fill("Fern")
    await click(page, "Delete Fern")
    await expect(page.get_by_role("link", name=re.compile("Talk with (Ivy|Ivo|Fern)"))).to_have_text(
        [re.compile("Ivo")]
    )


async def give_a_world(page, installation):
    await click(page, "Add a character", "link")
    book = json.dumps({"entries": {"0": {"key": ["fen"], "content": MARK}}})
    await page.get_by_label("Drop in a card").set_input_files(upload("Fens.json", book))
    await click(page, "Bring it in")
    entry, (before,) = page.get_by_role("article"), installation.roster.worlds[0].lore
    for fold in await entry.locator("summary").all():
        await fold.click()
    await entry.get_by_label("Probability").fill("40")
    found = await barriers(page)
    await click(page, "Save")
    assert installation.roster.worlds[0].lore == (before.model_copy(update={"probability": 40}),)
    return found


def upload(name, content):
    data = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "text/plain", "buffer": data}


async def test_a_story_is_started_directed_retaken_branched_and_left(browser, entrance, model):
    numbers, faults = iter(range(1, 10)), []
    model.reply = lambda asked: f"Answer {next(numbers)}."
    page = await open_page(browser, entrance, faults)
    await click(page, "Talk with Wren", "link")
    await page.get_by_role("link", name="Stories").click()
    await page.get_by_label("Name a new story").fill(f"Fen{MARK}")
    await click(page, "Start the story")
    await page.get_by_role("link", name="Story", exact=True).click()
    await page.get_by_label("Who you play").fill("Kael: a knight")
    faults += await barriers(page)
    await page.get_by_role("button", name="Play this part").click()
    await expect(page.locator("#panel")).to_be_hidden()

    await page.get_by_label("Your message").focus()
    await say(page, "I open the door")
    await page.get_by_role("button", name="Another take").click()
    await page.get_by_role("button", name="Earlier").click()
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text(
        re.compile("Answer 1.*Take 1 of 2", re.DOTALL)
    )
    await expect(page.locator(".mine .speaker")).to_have_text("Kael")

    await page.locator(NEWEST).get_by_role("link", name="Edit").click()
    await page.get_by_label("should have said").fill("It creaks.")
    await page.get_by_role("button", name="Save my wording").click()
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("It creaks.")
    await expect(page.locator(".writing")).to_have_count(0)
    await page.get_by_role("link", name="Story", exact=True).click()
    await page.get_by_label("Where", exact=True).fill("a sunken chapel")
    await page.get_by_role("button", name="Save how things stand").click()
    await expect(page.locator("#thread")).to_contain_text("a sunken chapel")
    await page.get_by_label("Your message").fill("I go in")
    await page.keyboard.press("Enter")
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("Answer 3.")
    await expect(page.locator(".writing")).to_have_count(0)
    await page.get_by_role("button", name="Continue").click()
    await expect(page.locator(f"{NEWEST}.theirs")).to_contain_text("Answer 4.")
    await expect(page.locator(".writing")).to_have_count(0)
    async with page.expect_navigation():
        await page.locator(".message", has_text="It creaks.").get_by_role("button", name="Branch").click()
    await expect(page.locator(NEWEST)).to_contain_text("It creaks.")

    await page.get_by_role("link", name="Story", exact=True).click()
    await click(page, "Return to real life")
    await expect(page.locator("#thread")).not_to_contain_text("door")
    assert not faults, "\n".join(map(str, faults))
