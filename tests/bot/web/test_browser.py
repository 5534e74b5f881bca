"""An author's day in headless Chromium, with markup planted in every field."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.browsing import CHROMIUM, launch
from tests.support.furnishing import furnish
from tests.support.servers import missing

MARK = "\"'></textarea></title><img id=x src=x onerror=f()>{{7*7}}"


@pytest.fixture
async def browser():
    if not CHROMIUM:
        missing("there is no chromium on PATH")
    async with async_playwright() as playwright:
        yield await launch(playwright)


async def open_page(browser, address, faults, **options):
    page = await (await browser.new_context(**options)).new_page()
    page.set_default_timeout(20_000)
    page.on("console", lambda message: faults.append(message.text))  # where a breach of the policy is told
    page.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    await page.goto(address)
    await page.wait_for_url(re.compile(r":\d+/$"))
    return page


async def click(page, label, role="button"):
    async with page.expect_navigation():
        await page.get_by_role(role, name=label).first.click()
    await stays_text(page)


async def stays_text(page):
    assert not await page.locator("#x, [onerror]").count(), page.url


async def test_an_author_searches_edits_teaches_and_publishes_without_script(
    browser, entrance, installation, diary, model
):
    furnish(installation, MARK)
    model.reply, faults = lambda asked: f"Try a fork.{MARK}", []
    page = await open_page(browser, entrance, faults, java_script_enabled=False)

    await click(page, "DMs", "link")
    await page.get_by_label("Search", exact=True).fill(f"hoover.{MARK}")
    await click(page, "Search")
    await click(page, "dog named Biscuit", "link")
    await page.get_by_text("Reword it", exact=True).click()
    await page.get_by_label("How should it be worded?").fill(f"Biscuit has made peace.{MARK}")
    await click(page, "Save the new wording")
    await click(page, "Publish")

    await click(page, "Workshop", "link")
    await click(page, "Talk with Wren", "link")
    await page.get_by_label("Your message").fill(f"How do I dig?{MARK}")
    await click(page, "Send")
    await page.get_by_text("I did it differently").click()
    await page.get_by_label("My version").fill(f"Use a spade.{MARK}")
    await page.get_by_label("The lesson").fill(f"Spades first{MARK}")
    await click(page, "Erase the answer and teach mine")
    await click(page, "I took this")
    await expect(page.get_by_text(f"Use a spade.{MARK}").first).to_be_visible()
    await click(page, "Why?", "link")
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
    await stays_text(visitor)
    await expect(visitor.get_by_text(f"Try a fork.{MARK}")).to_have_count(2)
    assert f"Who is Biscuit?{MARK}" in model.prompts()[-1]
    assert not faults


async def test_on_a_phone_every_page_fits_and_keeps_planted_markup_as_text(
    browser, entrance, installation, diary
):
    made, faults, name = furnish(installation, MARK), [], f"Ivy{MARK}"
    page = await open_page(browser, entrance, faults, viewport={"width": 360, "height": 700})
    studio = page.url.rstrip("/")
    book = {"entries": [{"keys": [MARK], "secondary_keys": [MARK], "content": MARK, "name": MARK}]}
    card = dict.fromkeys(("description", "personality", "scenario", "first_mes", "mes_example"), MARK)
    card = {"spec": "chara_card_v2", "data": card | {"name": name, "character_book": book}}
    await page.goto(f"{studio}/workshop")
    upload = {"name": f"{MARK}.json", "mimeType": "application/json", "buffer": json.dumps(card).encode()}
    await page.get_by_label("Drop in a card").set_input_files(upload)
    await click(page, "Bring it in")
    await page.get_by_label("Essence").fill(MARK)
    await click(page, "Save")
    await click(page, "Facets", "link")
    await page.get_by_label("In their own words").fill(MARK)
    await click(page, "Add")
    for _ in ("the facet", "the essence"):
        await click(page, re.compile("^Publish"))

    mind, query = f"{studio}/minds/{made.mind.id}", urlencode({"name": name})
    memory = f"{mind}/memories/{made.memories[-1].id}"
    for address in (
        *(f"{studio}/{part}" for part in ("", "workshop", "published", "audit")),
        *(f"{studio}/workshop/{part}?{query}" for part in ("character", "facets", "lore", "talk")),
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
    assert not faults
