"""Checks the parsed program against C's rules, and builds the typed tree."""
