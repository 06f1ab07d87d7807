"""Ways to see what one wave did: a text trace, and a page."""
