"""Tests an expansion against the reference.

`cases` makes inputs, `search` finds and shrinks a failure with any executor, and `verdicts` reports it. `marks`,
`cutting` and `mir` supply the executor that simulates a call site of expanded MIR.
"""
