"""Works out where things go in the studio's drawings. The templates turn that into SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from dreamkin_memory import GraphLink, GraphNode
from dreamkin_personality.growth.persona import Reading

_ROW = 42  # the least between names, which is why none overlaps another
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 26, 276, 8, 108


@dataclass(frozen=True)
class PlacedNode:
    node: GraphNode
    x: int
    y: int
    radius: int
    side: int  # where its name goes: -1 left, 1 right, 0 below


@dataclass(frozen=True)
class PlacedLink:
    link: GraphLink
    path: str
    rightwards: bool
    label: tuple[int, int] | None  # where its relation is written, if there is room


@dataclass(frozen=True)
class GraphLayout:
    width: int
    height: int
    spots: list[PlacedNode]
    strokes: list[PlacedLink]


def wheel(
    hub: GraphNode, rim: Sequence[GraphNode], links: Sequence[GraphLink], *, narrow: bool
) -> GraphLayout:
    """The hub in the middle, and the rest on two arcs, with those that are linked near each other."""
    ordered = _by_kinship(rim, [link for link in links if hub not in (link.one, link.other)])
    half, most = math.ceil(len(ordered) / 2), max(node.memories for node in (hub, *rim))
    roomy = half <= 6 and not narrow
    width, reach, row = (360, 74, _ROW) if narrow else (880, 250, 70 if roomy else _ROW)
    height = max(half, 2) * row + 20
    middle_x, middle_y = width // 2, height // 2

    def spot(node: GraphNode, x: float, y: float, side: int) -> PlacedNode:
        radius = (6 + 10 * math.sqrt(node.memories / most)) * (0.7 if narrow else 1)
        return PlacedNode(node, round(x), round(y), round(radius), side)

    spots = {hub: spot(hub, middle_x, middle_y, 0)}
    for side, arc in ((1, ordered[:half]), (-1, ordered[half:])):
        for place, node in enumerate(arc):
            down = side * (place - (len(arc) - 1) / 2) * row
            across = reach * (0.3 + 0.7 * math.sqrt(1 - (down / middle_y) ** 2))
            spots[node] = spot(node, middle_x + side * across, middle_y + down, side)

    strokes, labelled = [], set()
    for link in links:
        a, b = sorted((spots[link.one], spots[link.other]), key=lambda each: abs(each.side))
        x, y = (a.x + b.x) // 2, (a.y + b.y) // 2
        label = None
        if a.side == b.side:
            x -= a.side * abs(a.y - b.y) // 3
        elif a.side and abs(y - middle_y) < row:  # straight across, it would seem to pass through the hub
            y += row * (1 if y > middle_y else -1)
        elif not a.side and roomy and link.relation and b not in labelled:
            label = (a.x + (b.x - a.x) * 11 // 20, a.y + (b.y - a.y) * 11 // 20 + 4)
            labelled.add(b)
        strokes.append(
            PlacedLink(
                link, f"M{a.x} {a.y}Q{x} {y} {b.x} {b.y}", spots[link.one].x < spots[link.other].x, label
            )
        )
    return GraphLayout(width, height, list(spots.values()), strokes)


def _by_kinship(nodes: Sequence[GraphNode], links: Sequence[GraphLink]) -> list[GraphNode]:
    ordered: dict[GraphNode, None] = {}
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
