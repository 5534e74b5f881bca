"""Renders the prompts that each package keeps as Jinja templates in its `prompts` folder."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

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

    def within(self, story: int, *, tiny: bool = False) -> Callable[..., str]:
        """Choose the prompts of a story or of real life, for a tiny model or any other.

        A macro of tiny_story_FILE, story_FILE or tiny_FILE replaces FILE's, in that order.
        """
        applies = {"tiny_story_": tiny and story, "story_": story, "tiny_": tiny}
        return partial(self._replaced, [prefix for prefix in applies if applies[prefix]])

    def _replaced(self, prefixes: Sequence[str], part: str, /, **values: object) -> str:
        file, _, macro = part.partition(".")
        having = (
            each for each in prefixes if hasattr(self._templates.get_template(each + file).module, macro)
        )
        return self(next(having, "") + part, **values)

    def __call__(self, part: str, /, **values: object) -> str:
        """Render one part, named as "file.macro"."""
        file, _, macro = part.partition(".")
        return str(getattr(self._templates.get_template(file).module, macro)(**values)).removesuffix("\n")
