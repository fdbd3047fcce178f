"""Files: which parts of each format are language, and how a translation is written back in their place."""
