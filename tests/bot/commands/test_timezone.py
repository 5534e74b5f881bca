import re

FOUND = {
    "Bergen": "Europe/Oslo",
    "tromso": "Europe/Oslo",
    "München": "Europe/Berlin",
    "北京": "Asia/Shanghai",
    "SAO PAULO": "America/Sao_Paulo",
    "new york": "America/New_York",
    "Saint Louis, Missouri": "America/Chicago",
    "Portland, Maine, United States": "America/New_York",
    "portland or": "America/Los_Angeles",
    "Birmingham UK": "Europe/London",
    "Norway": "Europe/Oslo",
    "германия": "Europe/Berlin",
    "alemania": "Europe/Berlin",
    "日本": "Asia/Tokyo",
    "frankreich": "Europe/Paris",
    "意大利": "Europe/Rome",
    "japão": "Asia/Tokyo",
    "norvege": "Europe/Oslo",
    "cordoba, españa": "Europe/Madrid",
    "peru": "America/Lima",
    "america/los angeles": "America/Los_Angeles",
    "UTC+2": "Etc/GMT-2",
    "gmt −05:00": "Etc/GMT+5",
    "utc": "UTC",
    "Oslo, Norway": "Europe/Oslo",
    "UTC +02:00": "Etc/GMT-2",
}


def test_a_city_a_country_a_zone_or_an_offset_sets_the_clock(dreamkin):
    out = dreamkin("chat --user Sam", *(f"/timezone {typed}" for typed in FOUND)).out

    assert re.findall(r"time zone is now (\S+),", out) == list(FOUND.values())


def test_a_name_that_fits_two_clocks_or_none_is_asked_about(dreamkin):
    def answer(*lines):
        return dreamkin("chat --user Sam", *lines).out

    for typed, offer in {
        "Cordoba": "Córdoba, Spain",
        "London, Ontario": "London, Canada",
        "Osloo": "Europe/Oslo",
        "../../etc/passwd": "a large city near you",
        "UTC+5:30": "a large city near you",
    }.items():
        asked = answer(f"/timezone {typed}", "/timezone")
        assert offer in asked
        assert "for you (UTC)" in asked

    assert "now Europe/London" in (london := answer("/timezone London"))
    assert "/1 London, Canada" in london
    assert "now America/Chicago" in answer("/timezone Birmingham", "/2")


def test_places_are_named_in_the_readers_language(dreamkin):
    typed = ("moscow", "питер", "россия", "españa", "сша")
    out = dreamkin("chat --user Sam", "/language ru", *(f"/timezone {each}" for each in typed)).out

    for label in (
        "Выбрано: Москва, Россия.",
        "Питер, Россия",
        "/1 Москва, Россия",
        "/1 Мадрид, Испания",
        "Владивосток",
    ):
        assert label in out


async def test_cities_are_suggested_as_one_types(discord):
    async with discord.running():
        cafe = await discord.group()
        offered = await discord.actor("Sam", cafe).autocomplete(cafe, "timezone", "where", "berge")

    assert offered[0]["value"] == "Bergen, Norway"
