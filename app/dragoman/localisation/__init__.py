"""Translating many files into many languages in one run, and bringing earlier translations up to date."""
