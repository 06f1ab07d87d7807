"""The back end of the gfx targets: its stages, and the passes that only they need."""
