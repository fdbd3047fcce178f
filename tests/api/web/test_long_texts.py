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


def rooms(screen):
    return re.findall(r"1\d\d", screen.translation.text_content())


def translated_whole(server, text):
    return server.translate(text, source="en", target="de").json()["translatedText"]


def test_paragraphs_appear_in_order_while_later_ones_are_awaited(screen):
    progress = screen.page.get_by_role("progressbar")
    held = screen.hold()
    screen.text.fill("\n\n".join(paragraphs(4)))
    for count, expected in enumerate([["101"], ["101", "102"], ["101", "102", "103"]], start=1):
        held.next().continue_()
        expect(progress).to_have_js_property("value", count / 4)
        assert rooms(screen) == expected
        expect(screen.status).to_have_text("Translating…")
    held.release()
    screen.wait_until_finished()
    assert rooms(screen) == ["101", "102", "103", "104"]
    expect(progress).to_be_hidden()
    expect(screen.status).to_be_empty()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_parts_add_up_to_the_translation_of_the_whole(screen, server, layout):
    screen.text.fill(LAYOUTS[layout])
    screen.wait_until_finished()
    assert len(screen.asked()) > 1
    assert screen.translation.text_content() == translated_whole(server, LAYOUTS[layout])


def test_the_language_is_detected_once_for_the_whole_text(screen):
    screen.choose("auto", "de").text.fill(f"Bonjour madame\n\n{FIRST}\n\n{SECOND}")
    screen.wait_until_finished()
    expect(screen.source.get_by_role("option").first).to_have_text("English (detected)")
    assert [body["source"] for body in screen.asked()] == ["en", "en", "en"]


def test_a_long_text_in_the_target_language_says_so(screen):
    screen.choose("auto", "en").text.fill(LONG_TEXT)
    expect(screen.status).to_have_text("The text is already in English.")


def test_after_an_edit_only_the_changed_paragraph_is_translated(screen, server):
    screen.text.fill(f"{FIRST}\n\n{SECOND}\n\n{THIRD}")
    screen.wait_until_finished()
    screen.requests.clear()
    edited = f"{FIRST}\n\n{SECOND} Thank you.\n\n{THIRD}"
    screen.text.fill(edited)
    screen.wait_until_finished()
    assert [body["q"] for body in screen.asked()] == [[f"{SECOND} Thank you."]]
    assert screen.translation.text_content() == translated_whole(server, edited)


def test_paragraphs_are_not_reused_for_another_language(screen, server):
    text = f"{FIRST}\n\n{SECOND}\n\n{THIRD}"
    screen.text.fill(text)
    screen.wait_until_finished()
    screen.target.select_option("fr")
    screen.wait_until_finished()
    assert screen.translation.text_content() == server.translate(text, target="fr").json()["translatedText"]


def test_after_a_failure_the_translation_goes_on_where_it_stopped(screen):
    held = screen.hold()
    screen.text.fill(f"{FIRST}\n\n{SECOND}\n\n{THIRD}")
    held.next().continue_()
    held.next().abort()
    expect(screen.error).to_have_text("The server can't be reached.")
    assert rooms(screen) == ["101"]
    assert "Not translated yet" in screen.translation.aria_snapshot()
    expect(screen.button("Copy")).to_be_disabled()

    held.release()
    screen.button("Try again").click()
    screen.wait_until_finished()
    assert rooms(screen) == ["101", "102", "103"]
    assert [body["q"] for body in screen.asked()] == [[FIRST], [SECOND], [SECOND], [THIRD]]


def test_a_warning_stays_with_its_paragraph(screen):
    text = f"{FIRST}\n\nThank you.\n\nСегодня хорошая погода\n\n{SECOND}"
    screen.text.fill(text)
    screen.wait_until_finished()
    expect(screen.warnings).to_have_text([re.compile("can't read the script")])
    screen.text.fill(text.replace("Thank you.", "Hello world!"))
    screen.wait_until_finished()
    expect(screen.warnings).to_have_count(1)
    screen.text.fill(text.replace("Сегодня хорошая погода", "Hello world!"))
    screen.wait_until_finished()
    expect(screen.warnings).to_have_count(0)


def test_many_short_paragraphs_go_in_batches_that_the_server_takes(screen, server):
    text = "\n\n".join(f"Room {number} is free." for number in range(100, 200))
    screen.text.fill(text)
    screen.wait_until_finished()
    assert screen.translation.text_content() == translated_whole(server, text)
    assert max(len(body["q"]) for body in screen.asked()) > MAX_STRINGS  # which was refused
    assert len(screen.asked()) < 50


@pytest.mark.parametrize("source", ["en", "auto"])
def test_the_limit_on_characters_holds_for_the_whole_text(screen, source):
    screen.choose(source, "de").text.fill("\n\n".join(paragraphs(MAX_CHARACTERS // 200)))
    expect(screen.error).to_contain_text("too long")
    assert screen.asked() == []


def test_the_translation_scrolls_with_the_text(screen):
    result = screen.page.locator("#result")
    screen.text.fill(LONG_TEXT)
    screen.wait_until_finished()
    screen.text.press("ControlOrMeta+Home")
    screen.text.press("ControlOrMeta+End")
    screen.page.wait_for_function(
        "pane => pane.scrollTop > 0.95 * (pane.scrollHeight - pane.clientHeight)", arg=result.element_handle()
    )
    screen.text.press("ControlOrMeta+Home")
    # The caret's line is brought into view, but not the padding above it.
    screen.page.wait_for_function("pane => pane.scrollTop < 10", arg=result.element_handle())
