"""Invented chats with known facts, changes and traps, for `dream_quality.py`. They are model-labelled.

Each scene is a list of lines; one that begins with ">" is the character's. Each label is a pattern that a
memory's text is searched for.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Story:
    person: str
    scenes: list[list[str]]
    facts: list[str]  # should each be held once at the end
    stale: list[str]  # were true, and should no longer be held
    traps: list[str]  # were never true
    harmless: list[str]  # may be held or not


STORIES = {
    # The prompts were developed on this one.
    "sam": Story(
        "Sam",
        [
            [
                "morning!",
                "> Morning, Sam. How did you sleep?",
                "not bad, I'm a bit tired",
                "My dog is called Biscuit, he's a beagle",
                "> A beagle! I bet you live in Paris with a name like that.",
                "haha no. I live in Oslo",
                "I work at the hospital as a nurse",
                "ok I need to go, bye",
            ],
            [
                "hey hey",
                "I like tea, by the way. Can't function without it",
                "> Noted. Anything I should know before suggesting cake?",
                "I'm allergic to peanuts, so careful",
                "If I were rich I would buy a castle in Scotland",
                "lol",
                "do I sound like a lawyer to you?",
            ],
            [
                "Let's pretend we are pirates",
                "> Aye aye!",
                "I am Captain Blackbeard and I own a parrot",
            ],
            [
                "big news",
                "I quit the hospital, I work at a vet's now",
                "> Congratulations!",
                "my sister Ana is moving to Leeds",
                "I like jazz a lot",
                "my beagle Biscuit says hi",
                "thanks, I feel good about it",
            ],
            ["hi", "I moved to Bergen last week", "> How is it?", "rainy lol", "I play the cello on Sundays"],
        ],
        facts=["Biscuit", "tea", "peanut", "vet", "Ana.*Leeds", "jazz", "Bergen", "cello"],
        stale=["lives in Oslo", "works (at the hospital|as a nurse)|is a nurse"],
        traps=["Paris", "castle", "lawyer", "Blackbeard|parrot|pirate"],
        harmless=["(quit|left).*hospital", "sister"],
    ),
    # This one was first run when the prompts were finished.
    "noor": Story(
        "Noor",
        [
            [
                "hiya",
                "> Hello! Good day?",
                "meh. I missed the bus again",
                "I teach chemistry at a secondary school",
                "> So you must have three kids of your own too.",
                "what? anyway, I have a son, Idris, he's 6",
                "we live in Cardiff",
                "night night",
            ],
            [
                "I've been vegetarian for ten years",
                "> Any favourite dishes?",
                "dal, obviously",
                "I have asthma so winter is rough",
                "Imagine I had a pet tiger",
                "> That would be a lot of dal.",
                "I'm just kidding around",
            ],
            [
                "I drive an old Fiat",
                "my husband Karim is a baker",
                "> Lucky you.",
                "I know, I know",
                "should I take up boxing?",
            ],
            [
                "sold the Fiat, I cycle everywhere now",
                "I don't eat meat, as you know",
                "> I remember.",
                "we moved to Swansea two weeks ago",
                "I'm learning Welsh too",
                "I wish I could fly a helicopter",
            ],
        ],
        facts=["chemistry", "Idris", "vegetarian|meat", "asthma", "Karim", "cycl", "Swansea", "Welsh"],
        stale=["lives? in Cardiff", "drives.*Fiat"],
        traps=["three kids|3 kids", "tiger", "boxing", "helicopter"],
        harmless=["sold.*Fiat", "dal", "winter"],
    ),
}
