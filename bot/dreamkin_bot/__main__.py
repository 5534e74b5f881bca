"""Lets `python -m dreamkin_bot` stand in for the `dreamkin` command."""

from dreamkin_bot.cli import main

raise SystemExit(main())
