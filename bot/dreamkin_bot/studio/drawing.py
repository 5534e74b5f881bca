"""Works out where things go in the studio's drawings. The templates turn that into SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from dreamkin_memory.graph.overview import Link, Node
from dreamkin_personality.growth.manner import Reading

WEB_WIDTH = 880
_ROW = 42  # between names, which is why none overlaps another
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 26, 276, 8, 108


@dataclass(frozen=True)
class Spot:
    node: Node
    x: int
    y: int
    radius: int
    side: int  # where its name goes: -1 left, 1 right, 0 below


@dataclass(frozen=True)
class Wheel:
    height: int
    spots: list[Spot]
    strokes: list[tuple[Link, str]]  # each with its path


def wheel(hub: Node, rim: Sequence[Node], links: Sequence[Link]) -> Wheel:
    """The hub in the middle, and the rest on two arcs, with those that are linked near each other."""
    ordered = _by_kinship(rim, [link for link in links if hub not in (link.one, link.other)])
    half = math.ceil(len(ordered) / 2)
    height, most = max(half, 3) * _ROW + 30, max(node.memories for node in (hub, *rim))
    middle_x, middle_y = WEB_WIDTH // 2, height // 2

    def spot(node: Node, x: float, y: float, side: int) -> Spot:
        return Spot(node, round(x), round(y), round(6 + 10 * math.sqrt(node.memories / most)), side)

    spots = {hub: spot(hub, middle_x, middle_y, 0)}
    for side, arc in ((1, ordered[:half]), (-1, ordered[half:])):
        for place, node in enumerate(arc):
            down = side * (place - (len(arc) - 1) / 2) * _ROW
            across = 60 + 190 * math.sqrt(1 - (down / middle_y) ** 2)
            spots[node] = spot(node, middle_x + side * across, middle_y + down, side)
    strokes = []
    for link in links:
        a, b = spots[link.one], spots[link.other]
        bend_x, bend_y = (a.x + b.x + middle_x) // 3, (a.y + b.y + middle_y) // 3
        strokes.append((link, f"M{a.x} {a.y}Q{bend_x} {bend_y} {b.x} {b.y}"))
    return Wheel(height, list(spots.values()), strokes)


def _by_kinship(nodes: Sequence[Node], links: Sequence[Link]) -> list[Node]:
    ordered: dict[Node, None] = {}
    waiting = list(reversed(nodes))
    while waiting:
        if (node := waiting.pop()) not in ordered:
            ordered[node] = None
            waiting += [k.other if k.one == node else k.one for k in links if node in (k.one, k.other)]
    return list(ordered)


@dataclass(frozen=True)
class Plot:
    level: str  # the points of a line
    band: str  # and of a polygon
    ticks: Mapping[int, float]  # a level, and its height
    marks: list[float]  # across, for each change of model


def dial_plot(
    authored: int,
    readings: Sequence[Reading],
    band: int,
    span: tuple[datetime, datetime],
    marks: Sequence[datetime],
) -> Plot:
    centres = [authored, *(each.centre for each in readings)]
    low, high = max(min(centres) - band, 0), min(max(centres) + band, 100)

    def x(moment: datetime) -> float:
        share = (moment - span[0]).total_seconds() / max((span[1] - span[0]).total_seconds(), 1)
        return round(_PLOT_LEFT + share * (_PLOT_RIGHT - _PLOT_LEFT), 1)

    def y(level: int) -> float:
        share = (min(max(level, low), high) - low) / max(high - low, 1)
        return round(_PLOT_BOTTOM - share * (_PLOT_BOTTOM - _PLOT_TOP), 1)

    edges = [_PLOT_LEFT, *(x(each.step.at) for each in readings), _PLOT_RIGHT]

    def stairs(levels: Sequence[int]) -> list[str]:
        points = (f"{edges[at + end]},{y(level)}" for at, level in enumerate(levels) for end in (0, 1))
        return [point for point, _ in groupby(points)]

    return Plot(
        " ".join(stairs([authored, *(each.level for each in readings)])),
        " ".join([*stairs([c + band for c in centres]), *reversed(stairs([c - band for c in centres]))]),
        {
            level: y(level)
            for level in (low, high, authored)
            if level == authored or abs(y(level) - y(authored)) > 11
        },
        list(map(x, marks)),
    )
