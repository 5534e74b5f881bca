"""The private pages."""

from dreamkin_bot.studio.pages import (
    cards,
    characters,
    conversations,
    dreams,
    erasing,
    facets,
    graph,
    growth,
    health,
    lore,
    memories,
    memory,
    minds,
    publishing,
    replies,
    talk,
)

ROUTERS = (
    *(each.router for each in (minds, memories, memory, conversations, erasing, publishing)),
    *(each.router for each in (graph, growth, dreams, replies, health)),
    *(each.router for each in (characters, facets, lore, cards, talk)),
)
