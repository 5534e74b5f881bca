"""Renders the prompts that each package keeps as Jinja templates in its `prompts` folder."""

from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from jinja2.runtime import Macro

from dreamkin_memory.base.text import clip, quote, spell_date


class PromptTemplates:
    """Each file holds one whole prompt, with a macro for each of its parts.

    A backslash at the end of a line joins it to the next. Values are only ever inserted, never read as
    templates, so people's words stay text.
    """

    def __init__(self, package: str) -> None:
        def read(name: str) -> str:
            return files(package).joinpath(f"{name}.j2").read_text(encoding="utf-8").replace("\\\n", "")

        self._templates = Environment(
            loader=FunctionLoader(read),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {"quote": quote, "clip": clip, "date": spell_date}
        self._macro = cache(self._find_macro)

    def within(self, story: int, *, tiny: bool = False) -> Callable[..., str]:
        """Choose the prompts of a story or of real life, for a tiny model or any other.

        A macro of tiny_story_FILE, story_FILE or tiny_FILE replaces FILE's, in that order.
        """
        applies = {"tiny_story_": tiny and story, "story_": story, "tiny_": tiny}
        return partial(self._render, tuple(prefix for prefix in applies if applies[prefix]))

    def __call__(self, part: str, /, **values: object) -> str:
        """Render one part, named as "file.macro"."""
        return self._render((), part, **values)

    def _render(self, prefixes: tuple[str, ...], part: str, /, **values: object) -> str:
        return str(self._macro(prefixes, part)(**values)).removesuffix("\n")

    def _find_macro(self, prefixes: tuple[str, ...], part: str) -> Macro:
        file, _, name = part.partition(".")
        load = self._templates.get_template
        prefix = next((each for each in prefixes if hasattr(load(each + file).module, name)), "")
        macro: Macro = getattr(load(prefix + file).module, name)
        return macro
