"""Who is let into the studio, and what both servers refuse."""

from collections import defaultdict

import pytest
from sqlalchemy import select

from dreamkin_bot.web.studio.application import PAGES, studio_open
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.store.tables.audience import audit

ROUTES = [(method, route.path) for page in PAGES for route in page.router.routes for method in route.methods]


def filled(path, **ids):
    return path.format_map(defaultdict(lambda: 1, ids))


async def test_every_private_route_needs_the_cookie_and_none_is_on_the_diarys_port(entrance, diary, client):
    assert entrance.startswith("http://127.0.0.1:")
    async with client(entrance.partition("/enter")[0]) as stranger:
        for token in ("", "guess", "é"):
            await stranger.read("/enter", 401, token=token)
        for method, path in ROUTES:
            assert (await stranger.request(method, filled(path))).status_code == 401
            assert (await diary.request(method, filled(path))).status_code == (200 if path == "/" else 404)

        cookie = (await stranger.get(entrance)).headers["set-cookie"]

        assert "HttpOnly" in cookie
        assert "SameSite=strict" in cookie
        assert entrance.partition("token=")[2] not in cookie
        assert "Who would you like to talk with?" in await stranger.read("/")


async def test_other_sites_and_other_names_are_refused(studio, diary, life):
    pin = f"{life.path}/memories/{life.memories[1].id}/pin"
    for origin in ("https://elsewhere.example", "null", "", str(diary.base_url).rstrip("/")):
        assert (await studio.post(pin, data={"on": True}, headers={"origin": origin})).status_code == 403
    for site in ("cross-site", "same-site"):
        assert (await studio.get("/", headers={"sec-fetch-site": site})).status_code == 403
    for server in (studio, diary):
        for host in ("elsewhere.example", "localhost.elsewhere.example:80", "localhost:80@elsewhere.example"):
            assert (await server.get("/", headers={"host": host})).status_code == 421

    assert "Nothing matches" in await studio.read(f"{life.path}/memories", standing="pinned")


async def test_pages_may_load_only_from_themselves_and_there_are_no_api_pages(studio, diary):
    for server in (studio, diary):
        for path in ("/", "/docs", "/redoc", "/openapi.json"):
            answer = await server.get(path)
            assert answer.status_code == (200 if path == "/" else 404)
            assert answer.headers["content-security-policy"].startswith("default-src 'none'")
            assert "unsafe" not in answer.headers["content-security-policy"]
            assert answer.headers["cache-control"] == "no-store"


async def test_what_is_too_large_or_malformed_is_refused_with_its_cause(studio, diary, life):
    async def endless():
        yield b"text=hello"

    assert "limit of 1 MB" in await studio.submit("/workshop/characters", 413, name="x" * 1_000_001)
    assert "limit of 200 kB" in await diary.submit(f"{life.book}/talk", 413, text="x" * 200_001)
    assert (await studio.post("/workshop/characters", content=endless())).status_code == 411
    assert "“page”. Give a number of 1 or more" in await studio.read(f"{life.path}/memories", 400, page=0)
    for path in (
        f"/minds/{10**30}/memories",
        "/minds/99/graph",
        f"{life.club.path}/memories/{life.memories[1].id}",
    ):
        assert "no such page" in await studio.read(path, 404)


async def test_every_look_at_a_dm_is_audited_without_what_was_searched_for(studio, installation, life):
    def entries():
        with installation.store.reading() as db:
            return db.execute(select(audit).order_by(audit.c.id)).all()

    line = life.said[1]
    ids = {
        "memory": life.memories[1].id,
        "message": line.id,
        "scene": line.scene,
        "reply": life.replies[1].id,
    }
    looks = [path for method, path in ROUTES if method == "GET" and "{mind}" in path]
    seen = await studio.field(f"/minds/{life.mind.id}/conversations/{line.scene}/publish", "seen")
    for path in [*(filled(each, mind=life.mind.id, **ids) for each in looks), "/workshop/talk"]:
        before = len(entries())
        await studio.read(path, q="hoover", name="Wren", seen=seen)
        assert {(row.account, row.circle_id) for row in entries()[before:]} == {("studio", life.mind.circle)}

    before = entries()
    await studio.read(f"{life.club.path}/memories")
    await studio.submit(f"{life.club.path}/memories/{life.club.memory.id}/pin", on=True)
    assert [row.action for row in entries()[len(before) :]] == [
        f"pinned memory {life.club.memory.id} of Wren"
    ]
    assert "hoover" not in str(entries())
    assert "viewed the graph of Wren Sam’s DMs" in await studio.read("/audit", q="graph")
    changes = await studio.get("/audit?only=changes")
    assert "viewed" not in changes.text
    assert f'"{life.club.path}/memories/{life.club.memory.id}">pinned a memory of Wren<' in changes.text


async def test_a_port_that_is_taken_is_named_with_its_setting(studio, installation):
    taken = installation.settings.studio.model_copy(update={"port": studio.base_url.port})
    installation.settings = installation.settings.model_copy(update={"studio": taken})
    with pytest.raises(DreamkinError, match=r"Cannot serve the studio .* studio\.port of its own"):
        async with studio_open(installation):
            pass
