"""Asks before something is done that cannot be undone."""

import sys

import typer

from dreamkin_bot import console
from dreamkin_memory.errors import DreamkinError


def confirm(consequence: str) -> None:
    """Return only if the operator agrees. With no keyboard, that takes `--yes`."""
    if not sys.stdin.isatty():
        raise DreamkinError(f"{consequence} Add --yes to go ahead.")
    typer.confirm(f"{console.harmless(consequence)} Go ahead?", abort=True, err=True)
