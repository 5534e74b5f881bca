"""What the studio and the diary have in common: a server, its guard, and the look of a page."""
