"""Takes the README's screenshots of the studio, from invented data. It needs `chromium`, and no model.

uv run python -m scripts.studio_screenshots [--every-page FOLDER]
"""

import argparse
import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from PIL import Image
from playwright.async_api import Page, async_playwright, expect

from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.web.diary.site import diary_open
from dreamkin_bot.web.studio.application import studio_open
from evals.scratch import absolute, scratch_installation
from tests.support.browsing import launch
from tests.support.furnishing import furnish
from tests.support.model_server import ModelServer
from tests.support.world import World

DOCS = Path(__file__).parents[1] / "docs"
NOW = datetime(2026, 9, 12, 19, tzinfo=UTC)
TABS = ("memories", "contradictions", "conversations", "graph", "growth", "dreams", "replies")
BENCH = ("character", "facets", "lore", "history", "manage", "talk")
TOP = ("minds", "workshop", "published", "health", "audit", "setup", "setup/character", "setup/platforms")
SCRIPT = {
    "long day. finally sat down": "*puts the kettle on* Good. Stay sat. Was it the library, or the boxes?",
    "boxes. and then the allotment": "Two streets from Ana and you still chose bindweed over her sofa.",
    "guess who dug up the beans again": (
        "Oh no. **Biscuit.** Mr Okafor’s runner beans, a second time?\n\n"
        "*considers* Have you thought of leaving the hoover out there?"
    ),
}


@asynccontextmanager
async def browsing() -> AsyncIterator[tuple[Installation, Page, str, str]]:
    """An empty installation, a page that has been let in, and the addresses of the studio and the diary."""
    with ModelServer() as model:
        model.reply = lambda asked: next(
            (answer for said, answer in SCRIPT.items() if asked.last.endswith(said)), "Start with one corner."
        )
        settings = {"TIMEZONE": "UTC", "STUDIO__AUTHOR": "Sam", "SAFETY__NOTICES": "false"}
        settings |= {"STUDIO__PORT": "0", "DIARY__PORT": "0"}
        for part in ("MODEL", "EMBEDDER"):
            settings |= {f"{part}__BASE_URL": f"{model.url}/v1", f"{part}__NAME": f"a-{part.lower()}"}
        async with (
            scratch_installation(**settings) as installation,
            studio_open(installation) as entrance,
            diary_open(installation.home, installation.settings) as diary,
            async_playwright() as playwright,
        ):
            installation.clock = lambda: NOW
            page = await (await launch(playwright)).new_page()
            studio = entrance.partition("/enter")[0]
            await page.goto(entrance)
            await page.wait_for_url(f"{studio}/")
            yield installation, page, studio, diary


async def for_the_readme() -> None:
    async with browsing() as (installation, page, studio, _):
        mind = furnish(installation).mind.id
        await page.set_viewport_size({"width": 1320, "height": 720})
        await _chat(page, studio)
        await _ask_why(page)
        await _save(page, "chat")
        await page.set_viewport_size({"width": 1100, "height": 826})
        for name, scheme in (("memories", "light"), ("growth", "dark")):
            await page.emulate_media(color_scheme=scheme)
            await page.goto(f"{studio}/minds/{mind}/{name}")
            await _save(page, name)


async def _save(page: Page, name: str) -> None:
    picture = Image.open(io.BytesIO(await page.screenshot())).convert("RGB")
    picture.save(DOCS / f"studio-{name}.png", optimize=True)


async def _chat(page: Page, studio: str) -> None:
    await page.goto(f"{studio}/workshop/talk?name=Wren")
    for said, answer in SCRIPT.items():
        await page.get_by_label("Your message").fill(said)
        await page.keyboard.press("Enter")
        await expect(page.locator(".newest.theirs")).to_contain_text(answer[-12:], timeout=60_000)
        await expect(page.locator(".writing")).to_have_count(0)


async def _ask_why(page: Page) -> None:
    await page.get_by_role("link", name="Why?").last.click()
    await page.get_by_role("heading", name="Why this reply").wait_for()


async def every_page(folder: Path) -> None:
    """Wide and narrow, light and dark, empty and full."""

    async def take(state: str, addresses: dict[str, str]) -> None:
        for name, address in addresses.items():
            await page.goto(address)
            for width, scheme in ((1100, "light"), (1100, "dark"), (390, "light"), (390, "dark")):
                await page.set_viewport_size({"width": width, "height": 500})
                await page.emulate_media(color_scheme=scheme)
                await page.screenshot(path=folder / f"{state}-{name}-{width}-{scheme}.png", full_page=True)

    def usual(mind: int, character: str) -> dict[str, str]:
        return {
            "home": studio,
            **{name.replace("/", "-"): f"{studio}/{name}" for name in TOP[::-1]},
            **{name: f"{studio}/minds/{mind}/{name}" for name in TABS},
            **{name: f"{studio}/workshop/{name}?name={character}" for name in BENCH},
            "diary": diary,
        }

    async with browsing() as (installation, page, studio, diary):
        with installation.store.writing() as db:
            stranger = World(db).mind("Ivy", World(db).dm("Ben"))
        await take("empty", usual(stranger.id, "Ivy") | {"missing": f"{studio}/nowhere"})
        made = furnish(installation)
        await _work_on(page, studio, made)
        mind, book = f"{studio}/minds/{made.mind.id}", f"{diary}/characters/{made.mind.character}"
        memory = f"{mind}/memories/{made.memories[-1].id}"
        particular = {
            "memory": memory,
            "erase": f"{memory}/erase",
            "conversation": f"{studio}/minds/{made.club.mind.id}/messages/{made.club.told.id}",
            "choose": f"{studio}/minds/{made.club.mind.id}/conversations/{made.club.told.scene}/publish",
            "reply": f"{mind}/replies/{made.replies[-1].id}",
            "name": f"{mind}/graph?name=Ana&to=Biscuit",
            "book": book,
            "visit": f"{book}/talk",
        }
        await take("full", usual(made.mind.id, "Wren") | particular)
        await page.get_by_label("Your message").fill("What would you do with an allotment?")
        await _click(page, "Send")
        await page.screenshot(path=folder / "full-visited.png")
        await page.context.clear_cookies()
        await take("empty", {"locked": studio})


async def _work_on(page: Page, studio: str, made: SimpleNamespace) -> None:
    mind = f"{studio}/minds/{made.mind.id}"
    for address in (
        *(f"{mind}/memories/{made.memories[number].id}" for number in (1, 4, 10)),
        f"{mind}/conversations/{made.said[10].scene}",
        f"{studio}/minds/{made.club.mind.id}/conversations/{made.club.told.scene}",
        *[f"{studio}/workshop/facets?name=Wren"] * 3,
    ):
        if "/conversations/" in address:
            await page.goto(f"{address}/publish")
            await _click(page, "Preview as a visitor")
        else:
            await page.goto(address)
        await _click(page, "Publish")
    await page.goto(f"{studio}/workshop/lore?name=Wren")
    await page.get_by_label("What is known").fill("The kettle was left on the 6.42 and never claimed.")
    await page.get_by_label("Keys").first.fill("kettle\ntea")
    await _click(page, "Add")
    await _chat(page, studio)


async def _click(page: Page, label: str) -> None:
    async with page.expect_navigation():
        await page.get_by_role("button", name=label, exact=True).first.click()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every-page", type=absolute, metavar="FOLDER", help="take them all, to look over")
    chosen = parser.parse_args().every_page
    asyncio.run(every_page(chosen) if chosen else for_the_readme())
