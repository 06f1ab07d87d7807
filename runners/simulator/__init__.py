"""Executes MIR lane by lane, and judges expansions against the reference semantics."""
