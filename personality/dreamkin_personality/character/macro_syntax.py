"""Parses a card's text into words, macros, which may hold others, and blocks such as {{if}}…{{/if}}."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

DEEPEST = 20  # braces or blocks within each other; deeper braces stay as text, and deeper blocks are left out

_BRACES = re.compile(r"(\{\{(?!\{)|\}\})")
_HEAD = re.compile(r"\A\s*+#?(///?|\?|[.$]\w+(?:-\w+)*|/?\w*)\s*+(?:::?\s*+)?")


@dataclass(frozen=True)
class Tag:
    name: str  # in lower case
    body: "tuple[Node, ...]"


@dataclass(frozen=True)
class Block:
    tag: Tag
    body: "tuple[Node, ...]"
    otherwise: "tuple[Node, ...]"


Node = str | Tag | Block


@lru_cache(maxsize=512)
def parse(text: str) -> tuple[Node, ...]:
    """Parse a text. Braces that never close stay as text."""
    open_tags: list[list[Node]] = [[]]
    too_deep = 0
    for piece in filter(None, _BRACES.split(text)):
        if piece == "{{" and len(open_tags) <= DEEPEST:
            open_tags.append([])
        elif piece == "}}" and open_tags[1:] and not too_deep:
            inner = open_tags.pop()
            open_tags[-1].append(_tag(inner))
        else:
            too_deep = max(too_deep + (piece == "{{") - (piece == "}}"), 0)
            open_tags[-1].append(piece)
    whole, *unclosed = open_tags
    return _with_blocks([*whole, *(node for inner in unclosed for node in ("{{", *inner))])


def split(body: Sequence[Node], *, commas: bool = False) -> list[list[Node]]:
    """Split a macro's body into its arguments, at each "::" or else at each comma that is not escaped."""
    arguments: list[list[Node]] = [[]]
    for node in body:
        if not isinstance(node, str):
            arguments[-1].append(node)
            continue
        first, *rest = (
            [each.replace("\\,", ",") for each in re.split(r"(?<!\\),", node)] if commas else node.split("::")
        )
        arguments[-1].append(first)
        arguments += [[each] for each in rest]
    return arguments


def tags_in(nodes: Sequence[Node]) -> Iterator[Tag]:
    for node in nodes:
        if isinstance(node, Block):
            yield from tags_in([node.tag, *node.body, *node.otherwise])
        elif isinstance(node, Tag):
            yield node
            yield from tags_in(node.body if node.name != "//" else ())


def _tag(inner: Sequence[Node]) -> Tag:
    opening, rest = (inner[0], inner[1:]) if inner and isinstance(inner[0], str) else ("", inner)
    head = _HEAD.match(opening)
    assert head is not None  # every part of it is optional
    return Tag(head[1].lower(), _with_blocks([each for each in (opening[head.end() :], *rest) if each]))


def _with_blocks(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Join each closing tag with the latest of its name. One that closes nothing is dropped."""
    done: list[Node] = []
    depths: list[int] = []
    opened: dict[str, list[int]] = {}
    for node in nodes:
        name = node.name if isinstance(node, Tag) else ""
        if not name.startswith("/") or name == "//":
            inline = isinstance(node, Tag) and name == "if" and split(node.body)[1:]
            if name and not inline:
                opened.setdefault(name, []).append(len(done))
            done.append(node)
            depths.append(_depth([node]))
        elif starts := opened.get(name[1:] or "if"):
            start = starts[-1]
            tag, *body = done[start:]
            depth = max(depths[start:]) + 1
            del done[start:], depths[start:]
            for others in opened.values():
                while others and others[-1] >= start:
                    others.pop()
            if isinstance(tag, Tag) and depth <= 2 * DEEPEST:
                turn = next((at for at, each in enumerate(body) if each == Tag("else", ())), len(body))
                done.append(Block(tag, tuple(body[:turn]), tuple(body[turn + 1 :])))
                depths.append(depth)
    return tuple(done)


def _depth(nodes: Sequence[Node]) -> int:
    inner = (
        (node.tag, *node.body, *node.otherwise) if isinstance(node, Block) else node.body
        for node in nodes
        if not isinstance(node, str)
    )
    return max((1 + _depth(each) for each in inner), default=0)
