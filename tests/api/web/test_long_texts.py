"""A long text's translation, which is filled in paragraph by paragraph."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import LONG_TEXT, MAX_CHARACTERS, MAX_STRINGS, paragraphs

FIRST, SECOND, THIRD = paragraphs(3)
LAYOUTS = {
    "blank lines": f"\n\n  {FIRST} \n \n\n\t{SECOND}\n\n{FIRST}\n\n***\n\n{THIRD}\n\n ",
    "single breaks": f"A title\n{FIRST}\n- one apple\n- two pears\n{SECOND}\n{THIRD}\n",
    "fenced code": f"{FIRST}\n\n```sh\nopen the door\n\nclose the window\n```\n\n{SECOND}\n~~~\n\nThank you.",
    "formula": f"{FIRST} \\[ the sum\n= the whole \\] is known.\n\n{SECOND}",
}


def rooms(tab):
    """Give the numbers of the rooms whose paragraphs are shown in German."""
    return re.findall(r"Zimmer (1\d\d)", tab.translation.text_content())


def translated_whole(server, text, target="de"):
    translation = server.translate(text, source="en", target=target).json()["translatedText"]
    assert {"de": "Zimmer", "fr": "maison"}[target] in translation
    return translation


def test_paragraphs_appear_in_order_while_later_ones_are_awaited(tab):
    progress = tab.page.get_by_role("progressbar")
    held = tab.hold()
    tab.text.fill("\n\n".join(paragraphs(4)))
    for count, expected in enumerate([["101"], ["101", "102"], ["101", "102", "103"]], start=1):
        held.next().continue_()
        expect(progress).to_have_js_property("value", count / 4)
        assert rooms(tab) == expected
        expect(tab.status).to_have_text("Translating…")
    held.release()
    tab.wait_until_finished()
    assert rooms(tab) == ["101", "102", "103", "104"]
    expect(progress).to_be_hidden()
    expect(tab.status).to_be_empty()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_parts_add_up_to_the_translation_of_the_whole(tab, server, layout):
    tab.text.fill(LAYOUTS[layout])
    tab.wait_until_finished()
    assert len(tab.asked()) > 1
    assert tab.translation.text_content() == translated_whole(server, LAYOUTS[layout])


def test_the_language_is_detected_once_for_the_whole_text(tab):
    tab.choose("auto", "de").text.fill(f"Bonjour madame\n\n{FIRST}\n\n{SECOND}")
    tab.wait_until_finished()
    expect(tab.source.get_by_role("option").first).to_have_text("English (detected)")
    assert [body["source"] for body in tab.asked()] == ["en", "en", "en"]
    assert rooms(tab) == ["101", "102"]


def test_a_long_text_in_the_target_language_says_so(tab):
    tab.choose("auto", "en").text.fill(LONG_TEXT)
    expect(tab.status).to_have_text("The text is already in English.")


def test_after_an_edit_only_the_changed_paragraph_is_translated(tab, server):
    tab.text.fill(f"{FIRST}\n\n{SECOND}\n\n{THIRD}")
    tab.wait_until_finished()
    tab.requests.clear()
    edited = f"{FIRST}\n\n{SECOND} Thank you.\n\n{THIRD}"
    tab.text.fill(edited)
    tab.wait_until_finished()
    assert [body["q"] for body in tab.asked()] == [[f"{SECOND} Thank you."]]
    assert tab.translation.text_content() == translated_whole(server, edited)


def test_paragraphs_are_not_reused_for_another_language(tab, server):
    text = f"{FIRST}\n\n{SECOND}\n\n{THIRD}"
    tab.text.fill(text)
    tab.wait_until_finished()
    tab.target.select_option("fr")
    tab.wait_until_finished()
    assert tab.translation.text_content() == translated_whole(server, text, "fr")


def test_after_a_failure_the_translation_goes_on_where_it_stopped(tab):
    held = tab.hold()
    tab.text.fill(f"{FIRST}\n\n{SECOND}\n\n{THIRD}")
    held.next().continue_()
    held.next().abort()
    expect(tab.error).to_have_text("The server can't be reached.")
    assert rooms(tab) == ["101"]
    assert "Not translated yet" in tab.translation.aria_snapshot()
    expect(tab.button("Copy")).to_be_disabled()

    held.release()
    tab.button("Try again").click()
    tab.wait_until_finished()
    assert rooms(tab) == ["101", "102", "103"]
    assert [body["q"] for body in tab.asked()] == [[FIRST], [SECOND], [SECOND], [THIRD]]


def test_a_warning_stays_with_its_paragraph(tab):
    text = f"{FIRST}\n\nThank you.\n\nСегодня хорошая погода\n\n{SECOND}"
    tab.text.fill(text)
    tab.wait_until_finished()
    expect(tab.warnings).to_have_text([re.compile("can't read the script")])
    tab.text.fill(text.replace("Thank you.", "Hello world!"))
    tab.wait_until_finished()
    expect(tab.warnings).to_have_count(1)
    tab.text.fill(text.replace("Сегодня хорошая погода", "Hello world!"))
    tab.wait_until_finished()
    expect(tab.warnings).to_have_count(0)


def test_many_short_paragraphs_go_in_batches_that_the_server_takes(tab, server):
    text = "\n\n".join(f"Room {number} is free." for number in range(100, 200))
    tab.text.fill(text)
    tab.wait_until_finished()
    assert tab.translation.text_content() == translated_whole(server, text)
    assert max(len(body["q"]) for body in tab.asked()) > MAX_STRINGS  # which was refused
    assert len(tab.asked()) < 50


@pytest.mark.parametrize("source", ["en", "auto"])
def test_the_limit_on_characters_holds_for_the_whole_text(tab, source):
    tab.choose(source, "de").text.fill("\n\n".join(paragraphs(MAX_CHARACTERS // 200)))
    expect(tab.error).to_contain_text("too long")
    assert tab.asked() == []


def test_the_translation_scrolls_with_the_text(tab):
    result = tab.page.locator("#result")
    tab.text.fill(LONG_TEXT)
    tab.wait_until_finished()
    tab.text.press("ControlOrMeta+Home")
    tab.text.press("ControlOrMeta+End")
    tab.page.wait_for_function(
        "pane => pane.scrollTop > 0.95 * (pane.scrollHeight - pane.clientHeight)", arg=result.element_handle()
    )
    tab.text.press("ControlOrMeta+Home")
    # The caret's line is brought into view, but not the padding above it.
    tab.page.wait_for_function("pane => pane.scrollTop < 10", arg=result.element_handle())
