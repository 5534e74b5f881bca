"""Finds the product's regular expressions, and the texts on which one takes more than linear time."""

import ast
import gc
import importlib
import random
import re
import signal
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import regex

from dreamkin_memory import TEXT_LIMIT

ROOT = Path(__file__).parents[2]
ANCHORED = {"match", "fullmatch"}
CALLS = {"compile", "search", "sub", "subn", "split", "findall", "finditer", *ANCHORED}
FILLERS = [" ", "\n", "1", "a", "A", ".", "中", "a ", "1 ", "1,", "a\n"]
# Of CPU, for the longest message. A linear pattern takes a few hundredths, and a quadratic one ten or more.
PATIENCE_SECONDS = 2
SHORT, SUSPECT_SECONDS = 1000, 0.0004  # only what is slow on a short text, and growing, gets a long one


class Unknown(dict):
    def __missing__(self, name):
        return "Wren"


def all_patterns():
    """Map each pattern to where it is, and whether it is only ever matched at the start of a text.

    Those that modules hold, at any depth and in any cache, and those that are written inside a call.
    """
    found, seen = {}, set()
    for path in sorted(
        path for part in ("bot", "memory", "personality") for path in (ROOT / part).rglob("*.py")
    ):
        parts = path.relative_to(ROOT).with_suffix("").parts[1:]
        if "migrations" in parts or parts[-1] == "__main__":
            continue
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        source = path.read_text()
        nodes = list(ast.walk(ast.parse(source))) if re.search(r"\b(re|regex)\.", source) else []
        uses = _uses(nodes)
        for name, value in list(vars(module).items()):
            if not name.startswith("__"):
                for pattern in _held_by(value, seen):
                    found[pattern] = f"{module.__name__}.{name}", bool(uses[name]) and uses[name] <= ANCHORED
        for call, pattern in _written_in(nodes, module):
            if pattern not in found:
                found[pattern] = f"{module.__name__}:{call.lineno}", call.func.attr in ANCHORED
    return found


def _uses(nodes):
    """What is done with each name: the attributes that are read, and None for any other use."""
    uses, attribute = defaultdict(set), {}
    for node in nodes:
        if isinstance(node, ast.Attribute):
            attribute[node.value.value if isinstance(node.value, ast.Subscript) else node.value] = node.attr
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            uses[node.id].add(attribute.get(node))
    return uses


def _held_by(value, seen):
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), re.Pattern | regex.Pattern):
            yield value
        elif id(value) not in seen and _is_ours(value):
            seen.add(id(value))
            waiting += gc.get_referents(value)


def _is_ours(value):
    if isinstance(value, dict):
        return "__name__" not in value
    maker = value if isinstance(value, type) or hasattr(type(value), "cache_info") else type(value)
    return isinstance(value, list | tuple | set | frozenset) or str(maker.__module__).startswith("dreamkin")


def _written_in(nodes, module):
    for call in nodes:
        match call:
            case ast.Call(ast.Attribute(ast.Name("re" | "regex" as engine), name), [source, *rest]) if (
                name in CALLS
            ):
                flags = [each.value for each in call.keywords if each.arg == "flags"]
                flags += [each for each in rest if ast.unparse(each).startswith(f"{engine}.")]
                with suppress(AttributeError, TypeError, NameError, ValueError):  # it is made from arguments
                    names = Unknown(vars(module))
                    values = [eval(ast.unparse(each), {}, names) for each in (source, *flags[:1])]
                    yield call, names[engine].compile(*values)


def hard_texts(pattern, most):
    """Starts and repeated units, made of the pattern's own words and marks."""
    source = re.sub(r"\\[a-zA-Z]|\(\?P?<\w+>|\(\?<?[:=!]", " ", pattern.pattern)
    pieces = sorted(set(re.findall(r"[^\W_]{2,}|\S", source)))
    chance = random.Random(pattern.pattern)
    texts = [
        text
        for piece in pieces
        for text in [("", piece), ("", piece + " "), ("", f" {piece}a"), ("", piece + chance.choice(pieces))]
        + [(piece, filler) for filler in " \n1a"]
    ]
    return [("", filler) for filler in FILLERS] + chance.sample(texts, min(most, len(texts)))


@contextmanager
def cpu_limit(seconds):
    def give_up(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def slow_on(pattern, *, anchored=False, most=60):
    """The start and the unit of a text on which a pattern does not finish, if one is found."""
    if not isinstance(pattern.pattern, str):
        return None
    run = pattern.fullmatch if anchored else pattern.findall

    def seconds(start, unit, length):
        text = ("" if anchored else "x ") + start + unit * (length // len(unit)) + "\0\n\0"
        began = time.thread_time()
        run(text)
        return time.thread_time() - began

    for start, unit in hard_texts(pattern, most):
        try:
            with cpu_limit(PATIENCE_SECONDS):
                short = seconds(start, unit, SHORT)
                if short > SUSPECT_SECONDS and seconds(start, unit, 3 * SHORT) > 5 * short:
                    seconds(start, unit, TEXT_LIMIT)
        except TimeoutError:
            return start, unit
    return None
