import gc
import subprocess
import sys
import threading

import pytest

from dragoman import InputError, Translation, Translator, UnavailableError
from dragoman.engine.model import Model
from tests.support.server import wait_until


def test_a_string_or_a_list(t5):
    assert t5.translate("Hello world!", source="en", target="de") == Translation("Hallo Welt!", "en")
    assert t5.translate(["Hello world!"], target="de") == [Translation("Hallo Welt!", "en")]


def test_sentences_are_translated_one_by_one_and_line_breaks_kept(t5):
    parts = ["Anna lives in Bremen.", "Her brother works in Oslo.", "Thank you."]
    first, second, third = (one.text for one in t5.translate(parts, target="de", raw=True))
    found = t5.translate("  {}  {}\r\n\r\n\t{}\n".format(*parts), target="de")
    assert found.text == f"  {first}  {second}\r\n\r\n\t{third}\n"
    assert (first, third) == ("Anna lebt in Bremen.", "Vielen Dank.")


def test_a_sentence_past_the_models_limit_is_cut_and_not_truncated(t5):
    text = ", ".join(f"the driver carried box {number} to the station" for number in range(101, 171))
    found = t5.translate(text, target="de").text
    assert "101" in found
    assert "170" in found
    assert "Fahrer" in found and "driver" not in found


def test_bad_options(t5):
    with pytest.raises(InputError, match="max_tokens"):
        t5.translate("Hello", target="de", max_tokens=0)
    with pytest.raises(TypeError, match="max_token"):
        t5.translate("Hello", target="de", max_token=5)


def test_a_closed_translator_says_so(zoo):
    with Translator(zoo.bundle("mt5")) as translator:
        pass
    with pytest.raises(UnavailableError, match="closed"):
        translator.translate("Hello")


def test_the_app_imports_nothing_of_the_exporter(zoo):
    program = (
        "import sys, dragoman, dragoman.cli, dragoman.api.server\n"
        "dragoman.Translator(sys.argv[1]).translate('Hello')\n"
        "print(sorted({'torch', 'transformers', 'onnx', 'language_data', 'dragoman_export'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, zoo.bundle("mt5")], text=True) == "[]\n"


def test_a_forked_child_can_translate_and_exit(zoo):
    program = """
import os, sys, dragoman
translator = dragoman.Translator(sys.argv[1], threads=2, cache_size=0)
expected = translator.translate("Hello world!", target="de")
assert expected.text == "Hallo Welt!"
os.chdir("/")
for use in (True, False):
    if (child := os.fork()) == 0:
        sys.exit(use and translator.translate("Hello world!", target="de") != expected)
    assert os.waitpid(child, 0)[1] == 0
assert translator.translate("Hello world!", target="de") == expected
"""
    bundle = zoo.bundle("t5-small", "int8")
    subprocess.run([sys.executable, "-c", program, bundle.name], cwd=bundle.parent, check=True, timeout=120)


def test_a_dropped_translator_frees_its_threads_and_models(zoo):
    def models():
        return sum(type(thing) is Model for thing in gc.get_objects())

    gc.collect()
    threads, before = set(threading.enumerate()), models()
    gc.disable()  # it must not have to wait for a collection
    try:
        translator = Translator(zoo.bundle("mt5"), threads=2)
        translator.translate("the <b>report</b>", format="html")
        assert (len(set(threading.enumerate()) - threads), models()) == (4, before + 1)  # with pool and rescan
        del translator
        wait_until(lambda: set(threading.enumerate()) <= threads)
        assert models() == before
    finally:
        gc.enable()
