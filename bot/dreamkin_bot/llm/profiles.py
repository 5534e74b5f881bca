"""What is known of a model before it is first asked."""

import re

_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])")


def is_tiny(name: str, unless_told: bool) -> bool:
    """Whether a model's name gives it under three billion parameters."""
    sizes = [float(number) / (1000 if unit == "m" else 1) for number, unit in _SIZE.findall(name.lower())]
    return max(sizes) < 3 if sizes else unless_told
