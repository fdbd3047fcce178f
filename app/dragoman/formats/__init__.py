"""A package or module for each format, which holds all of it. `registry` lists them, and `common` has what they share.

A format works at two levels. It finds the *slots* of a file, which are the spans that hold language, and writes
translations back into them. Its *reader* takes the text of one slot apart into a `Document` for the text layer.
"""
