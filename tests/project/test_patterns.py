import re

from dreamkin_personality.character import lore_keys
from tests.support import patterns
from tests.support.patterns import all_patterns, slow_on


def test_no_pattern_stalls_on_the_longest_message(dreamkin):
    lore_keys._pattern.cache_clear()  # authors' own patterns, which run under a time limit
    dreamkin("chat --user Sam", "remind me tomorrow at 9 to ring the vet")  # some are compiled on first use
    found = all_patterns()

    stalled = {
        where: (pattern.pattern[:60], text)
        for pattern, (where, anchored) in found.items()
        if (text := slow_on(pattern, anchored=anchored))
    }

    assert len(found) > 50
    assert not stalled, (
        "Each stalls on its start, then its unit repeated. Bound the repeat, or guard its start."
    )


def test_a_quadratic_pattern_is_caught(monkeypatch):
    monkeypatch.setattr(patterns, "PATIENCE_SECONDS", 0.2)

    assert slow_on(re.compile(r"\d+ ?mg")) == ("", "1")
