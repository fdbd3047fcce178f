from itertools import cycle

import pytest

from dragoman import Translator
from dragoman.bundle.manifest import Pair
from dragoman_export.export import _translated_sentences
from dragoman_export.samples import Sample, built_in_sentences
from dragoman_export.target_language import check_target_language
from dragoman_export.verification import Report
from tests.support.bundles import relabelled
from tests.support.zoo import export

GERMAN = built_in_sentences("de.txt")
TRADITIONAL = ["這個問題我們明天開會的時候再討論，請大家準時參加。"]


def check(target, texts):
    return "\n".join(check_target_language({Pair(source="en", target=target): texts}))


def test_t5_small_is_warned_of_for_spanish_and_not_for_german(zoo, tmp_path):
    names = {"es": "Spanish", "de": "German"}
    pairs = [{"target": code, "prefix": f"translate English to {name}: "} for code, name in names.items()]
    relabelled(zoo.bundle("t5-small", "int8"), tmp_path / "bundle", pairs, {"en": "English"} | names)
    # As in an export, the samples take the pairs in turn.
    samples = [
        Sample(Pair(source="en", target=code), text, task=None, content=None)
        for code, text in zip(cycle(names), built_in_sentences("en.txt")[:24], strict=False)
    ]
    with Translator(tmp_path / "bundle") as translator:
        found = [translator.translate(sample.text, "en", sample.pair.target, raw=True).text for sample in samples]
    report = Report({}, "", None, [("the reference's", text) for text in found])
    right, warning = check_target_language(_translated_sentences(samples, report))
    assert right.endswith("in the target language for en-de")
    assert "for en-es seem to be in German, not Spanish" in warning


@pytest.mark.parametrize(
    ("target", "texts"),
    [
        *[(code, built_in_sentences(f"{code[:2]}.txt")) for code in ("de-AT", "en", "es", "fr", "ru", "zh", "zh-Hans")],
        ("zh-Hant", TRADITIONAL),
    ],
)
def test_the_right_language_in_any_spelling(target, texts):
    assert check(target, texts) == f"The sample translations are in the target language for en-{target}"


def test_the_wrong_script_of_chinese():
    assert check("zh-Hant", built_in_sentences("zh.txt")).startswith("Warning")
    assert check("zh-Hans", TRADITIONAL).startswith("Warning")


@pytest.mark.parametrize(
    ("target", "texts"), [("gsw", GERMAN), ("sr-Latn", GERMAN), ("es", ["Hallo Welt!"]), ("es", [])]
)
def test_no_warning_where_the_detector_cannot_tell(target, texts):
    assert check(target, texts).startswith("Note: the translations' language was not checked")


def test_a_source_without_sentences_is_checked_on_a_test_sentence(zoo, tmp_path, capsys):
    flags = ["--precision", "fp32", "--pair", "sw-ru", "--force"]
    assert export(zoo.checkpoint("marian-separate"), tmp_path / "bundle", *flags) == 0
    assert "language was not checked" in capsys.readouterr().out
    flags += ["--test_sentence", "committee government", "--test_sentence", "restart the computer"] * 4
    assert export(zoo.checkpoint("marian-separate"), tmp_path / "bundle", *flags) == 0
    assert "not Russian" in capsys.readouterr().out
