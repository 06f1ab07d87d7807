"""Reads code objects: their ELF container, kernel descriptors, metadata, instructions and line tables."""
