"""The expansions of a masked reduction, one to a file."""
