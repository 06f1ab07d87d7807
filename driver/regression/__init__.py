"""Regression files: ordinary sources whose comments say what to expect. docs/regression-files.md gives the format.

`discovery` finds the files. `directives` picks out their comments, `reader` makes a `model.TestFile` of them, `runner`
runs it, `update` rewrites it, and `saving` writes a new one. pytest imports this package at every start, so it imports
nothing itself.
"""
