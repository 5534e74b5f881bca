"""The stages of a dream, each a pure function with the type of its answer.

In order: `consolidate` (or `extract`, for a tiny model), `validate`, `reconcile`, `associate`, `refine`
and `fade`.
"""
