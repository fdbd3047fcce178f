"""Checks that a model writes the languages that it is exported for, which agreement with its reference can't show."""

from collections.abc import Mapping, Sequence

from dragoman.bundle.manifest import Pair
from dragoman.service.detection import Detector
from dragoman.text.scripts import LETTER, content_length
from dragoman_export.pairs import language_name

_MIN_LETTERS = 40  # about eight words. The detector is too often wrong on fewer

_detector = Detector()


def check_target_language(translations: Mapping[Pair, Sequence[str]]) -> list[str]:
    """Return lines to print. The detector confuses close languages, so a wrong one is a warning and not an error."""
    right, warnings = [], []
    for pair, texts in translations.items():
        if content_length("".join(LETTER.findall(" ".join(texts)))) < _MIN_LETTERS or not _detector.knows(pair.target):
            continue
        name, found = f"{pair.source}-{pair.target}", _detector.detect(texts, {pair.target: 1.0}).language
        if found == pair.target:
            right.append(name)
        else:
            warnings.append(
                f"Warning: the sample translations for {name} seem to be in {language_name(found)}, "
                f"not {language_name(pair.target)}; check that the checkpoint was trained on this pair"
            )
    if right:
        return [f"The sample translations are in the target language for {', '.join(right)}", *warnings]
    return warnings or [
        "Note: the translations' language was not checked; that takes a target that the detector knows, "
        "and built-in sentences in the source language or a long --test_sentence"
    ]
