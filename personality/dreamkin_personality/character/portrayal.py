"""Puts a character into words for a model, within a budget."""

import re
from collections.abc import Callable, Sequence

from dreamkin_memory import clip, tokens, with_full_stop
from dreamkin_personality.character.definition import Character, Facet
from dreamkin_personality.character.dials import in_words
from dreamkin_personality.prompts import prompt

_FIRMNESS = (90, 65, 0)  # the least strength of each degree
_EXAMPLE_TOKENS = 400
_NARRATION = re.compile(r'\*[^*\s]{1,80}+ [^*\n]{1,2000}+\*|(?<=.{21})["“][^"“”]{1,2000}+["”]', re.DOTALL)


def invites_a_story(character: Character) -> bool:
    """Whether a character is written for role-play: it has a scenario, or its greeting is narrated."""
    return bool(character.scenario or _NARRATION.search(character.greeting[:2000]))


def opening(character: Character) -> str:
    return prompt("portrayal.opening", name=character.name, essence=character.essence).strip()


def sketch(character: Character, budget: int, fill: Callable[[str], str] = str) -> str:
    """The little that a tiny model can use."""
    about = "" if character.essence else f"{character.temperament} {character.description}"
    return clip(fill(f"{opening(character)} {about}".strip()), budget)


def sections(character: Character) -> list[str]:
    """Word a character as paragraphs.

    Identity first, since it never changes and providers cache the start of a prompt.
    """
    headed = {
        "description": character.description,
        "backstory": character.backstory,
        "want": character.want,
        "scenario": character.scenario,
        "directions": character.directions,
        "facets": _facets(character.facets),
        "temperament": character.temperament,
        "flaw": character.flaw,
        "voice": character.voice,
        "manner": in_words(character.dials),
        "interests": run_on(character.interests),
        "opinions": run_on(character.opinions),
        "relationships": run_on(character.relationships),
        "circumstances": run_on(character.circumstances),
    }
    return [
        opening(character),
        *(prompt("portrayal.section", key=key, text=text) for key, text in headed.items() if text),
    ]


def portray(character: Character, budget: int, fill: Callable[[str], str] = str) -> list[str]:
    """The longest sections give way first, and examples take only the room that is left.

    Macros are filled first, so that none is cut in two.
    """
    paragraphs = fit([fill(each) for each in sections(character)], budget)
    room = min(budget - sum(map(tokens, paragraphs)), _EXAMPLE_TOKENS)
    samples = fill("\n\n".join(character.examples))
    if samples and room > 50:
        examples = clip(samples, room - 20)
        paragraphs.append(prompt("portrayal.samples", text=examples))
    return paragraphs


def fit(paragraphs: Sequence[str], budget: int) -> list[str]:
    costs = sorted(map(tokens, paragraphs))
    for index, cost in enumerate(costs):
        share = budget // (len(costs) - index)
        if cost > share:
            return [clip(paragraph, share) for paragraph in paragraphs]
        budget -= cost
    return list(paragraphs)


def _facets(facets: Sequence[Facet]) -> str:
    grouped: dict[int, list[str]] = {}
    for facet in sorted(facets, key=lambda facet: -facet.strength):
        if facet.strength:
            firmness = next(degree for degree, least in enumerate(_FIRMNESS) if facet.strength >= least)
            grouped.setdefault(firmness, []).append(facet.text)
    return "".join(
        "\n" + prompt("portrayal.facets", firmness=firmness, texts=run_on(texts))
        for firmness, texts in grouped.items()
    )


def run_on(texts: Sequence[str]) -> str:
    return " ".join(map(with_full_stop, texts))
