"""Exact, fast, self-hosted translation on your own CPUs."""

from dragoman.errors import BundleError, DragomanError, InputError, TooLargeError, UnavailableError
from dragoman.results import Score, Translation, TranslationWarning
from dragoman.translator import Translator

__all__ = [
    "BundleError",
    "DragomanError",
    "InputError",
    "Score",
    "TooLargeError",
    "Translation",
    "TranslationWarning",
    "Translator",
    "UnavailableError",
]
