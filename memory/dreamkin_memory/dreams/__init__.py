"""Dreams: the work that turns closed scenes into memories. `dreamer` runs the `stages`."""
