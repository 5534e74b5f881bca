"""Keeps bytecode even where the environment forbids it. It is loaded before anything else is imported.

Otherwise every run, and every process that a test starts, compiles the source and pytest's plugins again.
"""

import os
import sys

sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
