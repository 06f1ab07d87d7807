"""What the IR tells about a call site: its values' uniformity, its mask's shape, and what may move past it."""
