"""Regression files: ordinary sources whose comments say what to expect. docs/regression-files.md gives the format.

`discovery` finds the files. `directives` picks out their comments, `reader` makes a `model.TestFile` of them, `runner`
runs it, and `update` rewrites it. pytest imports this package at every start, so it imports nothing itself.
"""
