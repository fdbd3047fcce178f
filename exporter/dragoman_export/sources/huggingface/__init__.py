"""Hugging Face checkpoints. This is the only package that imports torch or Transformers; it begins in `model.py`."""
