"""Copying, and the rule that a result for older text is never copied and never looks current."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import FIRST_ROOM_IN_GERMAN, HELLO, LONG_TEXT

EARLIER = "what the clipboard had before"


@pytest.fixture
def tab(tab):
    """The clipboard outlives a test, so each begins with known contents."""
    tab.clipboard()
    tab.page.evaluate("text => navigator.clipboard.writeText(text)", EARLIER)
    return tab


def assert_nothing_can_be_copied(tab):
    expect(tab.button("Copy")).to_be_disabled()
    tab.button("Copy").click(force=True)
    expect(tab.status).to_contain_text("Nothing was copied")
    tab.text.press("ControlOrMeta+Shift+Enter")
    tab.translation.press("ControlOrMeta+a")
    tab.translation.press("ControlOrMeta+c")
    expect(tab.status).not_to_contain_text("Copied.")
    assert tab.clipboard() == EARLIER


@pytest.mark.parametrize("secure", [True, False], ids=["clipboard API", "plain HTTP"])
def test_copying(tab, secure):
    if not secure:
        tab.page.evaluate("delete Navigator.prototype.clipboard")
    tab.translate(*HELLO)
    tab.button("Copy").click()
    expect(tab.status).to_have_text("Copied.")
    tab.text.fill("")
    tab.text.press("ControlOrMeta+v")
    expect(tab.text).to_have_value("Hallo Welt!")


@pytest.mark.parametrize("pasted", [LONG_TEXT, LONG_TEXT.replace("\n\n", " ")], ids=["paragraphs", "one paragraph"])
def test_pasting_over_a_text_takes_its_translation_away(tab, pasted):
    tab.translate(*HELLO)
    expect(tab.alternatives.first).to_be_visible()
    held = tab.hold()
    tab.text.fill(pasted)
    assert tab.translation.text_content() == ""
    assert tab.alternatives.count() == 0
    assert_nothing_can_be_copied(tab)

    held.release()
    tab.button("Copy").click()
    expect(tab.status).to_have_text("Copied.")
    assert re.findall(r"1\d\d", tab.clipboard()) == re.findall(r"1\d\d", pasted)
    assert FIRST_ROOM_IN_GERMAN in tab.clipboard()


def test_during_an_edit_the_old_translation_is_faded_and_cannot_be_copied(tab):
    tab.translate(*HELLO)
    held = tab.hold()
    tab.text.press_sequentially(" Thank you.")
    expect(tab.translation).to_have_text("Hallo Welt!")
    expect(tab.translation).to_have_css("opacity", "0.45")
    expect(tab.status).to_have_text("Translating…")
    assert_nothing_can_be_copied(tab)

    held.release()
    expect(tab.translation).to_have_text("Hallo Welt! Vielen Dank.")
    expect(tab.translation).to_have_css("opacity", "1")


def test_a_translation_that_is_half_done_cannot_be_copied(tab):
    held = tab.hold()
    tab.text.fill(LONG_TEXT)
    held.next().continue_()
    expect(tab.translation).to_contain_text(FIRST_ROOM_IN_GERMAN)
    assert_nothing_can_be_copied(tab)


def test_the_translation_into_another_language_cannot_be_copied(tab):
    tab.translate(*HELLO)
    tab.hold()
    tab.target.select_option("fr")
    assert tab.translation.text_content() == ""
    assert_nothing_can_be_copied(tab)


def test_swapping_does_not_put_an_old_translation_in_place_of_newer_text(tab):
    tab.translate(*HELLO)
    tab.hold()
    tab.text.press_sequentially(" Thank you.")
    tab.button("Swap languages").click()
    expect(tab.source).to_have_value("de")
    expect(tab.text).to_have_value("Hello world! Thank you.")


def test_copied_is_no_longer_said_once_another_alternative_is_picked(tab):
    tab.translate(*HELLO)
    alternative = tab.alternatives.first.text_content()
    tab.button("Copy").click()
    expect(tab.status).to_have_text("Copied.")
    tab.alternatives.first.click()
    expect(tab.status).to_be_empty()
    tab.button("Copy").click()
    expect(tab.status).to_have_text("Copied.")
    assert tab.clipboard() == alternative


def test_copy_works_while_the_keyboard_is_still_composing_the_last_word(tab):
    """Android's keyboards leave every last word so, until a tap elsewhere ends the composition."""
    tab.text.fill("Good ")
    composition = {"text": "question.", "selectionStart": 9, "selectionEnd": 9}
    tab.page.context.new_cdp_session(tab.page).send("Input.imeSetComposition", composition)
    expect(tab.translation).to_have_text("Gute Frage.")
    tab.button("Copy").click()
    expect(tab.status).to_have_text("Copied.")
    assert tab.clipboard() == "Gute Frage."
