"""Lowers `printf` and `assert` to messages, and sends those to the host."""
