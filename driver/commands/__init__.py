"""The subcommands of `wavecc`, one to a file."""
