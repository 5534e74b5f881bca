"""Dreams: the work that turns closed scenes into memories.

Its six stages are `consolidate` (or `jotting`, for a small model), `validate`, `reconcile`, `associate`,
`refine` and `fade`. Each is pure, and holds its own prompt and answer type. `dreamer` runs them.
"""
