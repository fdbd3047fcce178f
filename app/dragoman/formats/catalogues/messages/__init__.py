"""The text of one message, whichever catalogue holds it: placeholders, plural branches, marks and accelerators."""
