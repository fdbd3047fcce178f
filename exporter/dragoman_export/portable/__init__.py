"""The portable export: writing it, checking it, and generating with it."""
