"""Copying, and the rule that a result for older text is never copied and never looks current."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import HELLO, LONG_TEXT

EARLIER = "what the clipboard had before"


@pytest.fixture
def screen(screen):
    """The clipboard outlives a test, so each begins with known contents."""
    screen.clipboard()
    screen.page.evaluate("text => navigator.clipboard.writeText(text)", EARLIER)
    return screen


def assert_nothing_can_be_copied(screen):
    expect(screen.button("Copy")).to_be_disabled()
    screen.button("Copy").click(force=True)
    expect(screen.status).to_contain_text("Nothing was copied")
    screen.text.press("ControlOrMeta+Shift+Enter")
    screen.translation.press("ControlOrMeta+a")
    screen.translation.press("ControlOrMeta+c")
    expect(screen.status).not_to_contain_text("Copied.")
    assert screen.clipboard() == EARLIER


@pytest.mark.parametrize("secure", [True, False], ids=["clipboard API", "plain HTTP"])
def test_copying(screen, secure):
    if not secure:
        screen.page.evaluate("delete Navigator.prototype.clipboard")
    screen.translate(*HELLO)
    screen.button("Copy").click()
    expect(screen.status).to_have_text("Copied.")
    screen.text.fill("")
    screen.text.press("ControlOrMeta+v")
    expect(screen.text).to_have_value("Hallo Welt!")


@pytest.mark.parametrize("pasted", [LONG_TEXT, LONG_TEXT.replace("\n\n", " ")], ids=["paragraphs", "one paragraph"])
def test_pasting_over_a_text_takes_its_translation_away(screen, pasted):
    screen.translate(*HELLO)
    expect(screen.alternatives.first).to_be_visible()
    held = screen.hold()
    screen.text.fill(pasted)
    assert screen.translation.text_content() == ""
    assert screen.alternatives.count() == 0
    assert_nothing_can_be_copied(screen)

    held.release()
    screen.button("Copy").click()
    expect(screen.status).to_have_text("Copied.")
    assert re.findall(r"1\d\d", screen.clipboard()) == re.findall(r"1\d\d", pasted)


def test_during_an_edit_the_old_translation_is_faded_and_cannot_be_copied(screen):
    screen.translate(*HELLO)
    held = screen.hold()
    screen.text.press_sequentially(" Thank you.")
    expect(screen.translation).to_have_text("Hallo Welt!")
    expect(screen.translation).to_have_css("opacity", "0.45")
    expect(screen.status).to_have_text("Translating…")
    assert_nothing_can_be_copied(screen)

    held.release()
    expect(screen.translation).to_have_text("Hallo Welt! Vielen Dank.")
    expect(screen.translation).to_have_css("opacity", "1")


def test_a_translation_that_is_half_done_cannot_be_copied(screen):
    held = screen.hold()
    screen.text.fill(LONG_TEXT)
    held.next().continue_()
    expect(screen.translation).to_contain_text("101")
    assert_nothing_can_be_copied(screen)


def test_the_translation_into_another_language_cannot_be_copied(screen):
    screen.translate(*HELLO)
    screen.hold()
    screen.target.select_option("fr")
    assert screen.translation.text_content() == ""
    assert_nothing_can_be_copied(screen)


def test_swapping_does_not_put_an_old_translation_in_place_of_newer_text(screen):
    screen.translate(*HELLO)
    screen.hold()
    screen.text.press_sequentially(" Thank you.")
    screen.button("Swap languages").click()
    expect(screen.source).to_have_value("de")
    expect(screen.text).to_have_value("Hello world! Thank you.")


def test_copied_is_no_longer_said_once_another_alternative_is_picked(screen):
    screen.translate(*HELLO)
    alternative = screen.alternatives.first.text_content()
    screen.button("Copy").click()
    expect(screen.status).to_have_text("Copied.")
    screen.alternatives.first.click()
    expect(screen.status).to_be_empty()
    screen.button("Copy").click()
    expect(screen.status).to_have_text("Copied.")
    assert screen.clipboard() == alternative


def test_copy_works_while_the_keyboard_is_still_composing_the_last_word(screen):
    """Android's keyboards leave every last word so, until a tap elsewhere ends the composition."""
    screen.text.fill("Good ")
    composition = {"text": "question.", "selectionStart": 9, "selectionEnd": 9}
    screen.page.context.new_cdp_session(screen.page).send("Input.imeSetComposition", composition)
    expect(screen.translation).to_have_text("Gute Frage.")
    screen.button("Copy").click()
    expect(screen.status).to_have_text("Copied.")
    assert screen.clipboard() == "Gute Frage."
