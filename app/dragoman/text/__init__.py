"""Pure functions from a document to the pieces that a model can translate, and back."""
