"""Renders chat Markdown. HTML in it stays text, and it loads nothing from anywhere."""

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

_LINKS = ("https://", "http://", "mailto:")


class _ChatMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(_LINKS)


def _times(state: StateInline, silent: bool) -> bool:
    """Leave 2*3*4 as it is."""
    before, here, after = (state.src[at : at + 1] for at in range(state.pos - 1, state.pos + 2))
    if not (here == "*" and before.isdigit() and after.isdigit()):
        return False
    state.pending += "" if silent else here
    state.pos += 1
    return True


_PARSER = _ChatMarkdown("commonmark", {"html": False, "breaks": True})
_PARSER.enable("strikethrough").disable(["image", "code", "lheading", "reference", "entity"])
_PARSER.inline.ruler.before("emphasis", "times", _times)
_EMPHASIS = MarkdownIt("zero").enable(["emphasis", "strikethrough"])
_EMPHASIS.inline.ruler.before("emphasis", "times", _times)


def markdown(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):  # a message has no place in the page's outline
            token.tag, token.attrs = "p", ({"class": "heading"} if token.nesting > 0 else {})
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {
                    "rel": "nofollow noreferrer",
                    "target": "_blank",
                    "title": child.attrs["href"],
                }
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def emphasised(text: str) -> Markup:
    """Render only a line's emphasis, so that it can stand inside a link or a sentence."""
    return Markup(_EMPHASIS.renderInline(text))
