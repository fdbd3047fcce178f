"""Catalogues, which are the files that hold a program's messages.

Each message has a key, by which a later run finds its translation again. The syntax within a message, such as
placeholders and plural branches, is the same in all of these formats, and `messages` reads it.
"""
