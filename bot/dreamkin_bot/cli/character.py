"""`dreamkin character`: write, bring in, show and take out characters."""

import typer

app = typer.Typer(help="Write, bring in, show and export characters.", rich_markup_mode=None)
