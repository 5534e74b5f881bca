import html
import re

import httpx2
import pytest

from dreamkin_bot.web.diary.site import diary_open
from dreamkin_bot.web.studio.application import studio_open
from tests.support.furnishing import furnish


@pytest.fixture(autouse=True)
def _any_ports(home, configure):
    configure(studio__port=0, diary__port=0, studio__author="Sam")


class Client(httpx2.AsyncClient):
    """Asks as a browser on one of the site's own pages would."""

    def __init__(self, address):
        super().__init__(base_url=address, headers={"origin": address}, follow_redirects=True, timeout=60)

    async def read(self, path, status=200, **query):
        return _said(await self.get(path, params=query or None), status)

    async def submit(self, path, status=200, **form):
        return _said(await self.post(path, data=form), status)

    async def field(self, path, name):
        return html.unescape(re.search(rf'name="{name}" value="(.*?)"', (await self.get(path)).text)[1])


def _said(response, status):
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text.partition("<main")[2])).split())
    assert response.status_code == status, text
    return text


@pytest.fixture
def client():
    return Client


@pytest.fixture
async def entrance(installation):
    async with studio_open(installation) as link:
        yield link


@pytest.fixture
async def studio(entrance):
    async with Client(entrance.partition("/enter")[0]) as client:
        await client.get(entrance)
        yield client


@pytest.fixture
async def diary(installation):
    async with diary_open(installation.home, installation.settings) as address, Client(address) as client:
        yield client


@pytest.fixture
def life(installation):
    """Sam, who is the author, has talked with Wren in private, and with Ana in a book club."""
    made = furnish(installation)
    made.path, made.club.path = f"/minds/{made.mind.id}", f"/minds/{made.club.mind.id}"
    made.book = f"/characters/{made.mind.character}"
    return made
