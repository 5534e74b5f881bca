"""Declares the commands that serve web pages."""

import typer

app = typer.Typer()
