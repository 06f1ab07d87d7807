"""Finds the calls of the builtins, plans a method for each, and puts its expansion in its place."""
