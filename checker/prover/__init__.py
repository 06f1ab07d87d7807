"""Proves a call site right for every EXEC, partition and value. docs/proving.md says how, and what is trusted.

From the bottom up: `logic` has the decision diagrams, and `numbers` runs the simulator's rows on them. `algebra` knows
what the operation does to values, and `words` what a register can hold. `contract` states the inputs and the right
results. `state`, `instructions` and `interpreter` run the code, and `witnesses` turns a failed proof into cases.
All of that runs in `worker`, a child process. `sites` asks it, and is the only part that needs no solver.
"""
