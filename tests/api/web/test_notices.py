"""In windows of every shape, notices stay in view and controls stay in place."""

import re

from playwright.sync_api import expect

from tests.api.web.page_object import HELLO, KEY, LONG_TEXT

SCROLL_EVERYTHING = "top => document.querySelectorAll('*').forEach((node) => node.scrollTo({ top }))"
IS_UNCOVERED = """node => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def assert_always_in_view(screen, *parts):
    for top in (0, 10**6):
        screen.page.evaluate(SCROLL_EVERYTHING, top)
        for part in parts:
            expect(part).to_be_in_viewport(ratio=0.99)
            assert part.evaluate(IS_UNCOVERED)


def test_with_a_long_text_the_notices_stay_in_view(new_screen, server, window):
    screen = new_screen(**window, reduced_motion="reduce").open(server).choose("en", "de")
    screen.text.fill(f"{LONG_TEXT}\n\nСегодня хорошая погода")
    screen.wait_until_finished()
    assert_always_in_view(screen, screen.warnings.last, screen.button("Copy"))

    held = screen.hold()
    screen.text.press("!")
    expect(screen.status).to_have_text("Translating…")
    assert_always_in_view(screen, screen.status)
    held.next().abort()
    assert_always_in_view(screen, screen.error, screen.button("Try again"))


def test_with_a_long_text_the_key_form_stays_in_view(new_screen, server_with_key, window):
    screen = new_screen(**window).open(server_with_key).choose("en", "de")
    expect(screen.key).to_be_visible()
    screen.text.fill(LONG_TEXT)
    expect(screen.error).to_have_text("Enter an API key to translate.")
    assert_always_in_view(screen, screen.key, screen.button("Use key"), screen.error)
    screen.enter_key(KEY)
    expect(screen.translation).to_contain_text("101")


def test_no_result_moves_a_control(new_screen, server, window):
    screen = new_screen(**window).open(server).choose("en", "de")
    controls = [screen.target, *map(screen.button, ["Copy", "Clear", "Translate a file", "Swap languages"])]

    def places():
        return [control.bounding_box() for control in controls]

    held = screen.hold()
    screen.text.fill("The meeting has been moved to next week, since several of us are still on holiday.\nСегодня")
    before = places()
    held.next().abort()
    expect(screen.error).to_be_visible()
    assert places() == before
    screen.page.keyboard.press("ControlOrMeta+Enter")
    held.next().continue_()
    expect(screen.warnings).to_have_count(1)
    assert places() == before
    held.next().continue_()
    expect(screen.alternatives).to_have_count(3)
    assert places() == before


def test_a_tap_aimed_at_copy_copies_even_if_alternatives_arrive_first(new_screen, server, window):
    screen = new_screen(**window).open(server).choose("en", "de")
    held = screen.hold(lambda body: "alternatives" in body)
    screen.translate(*HELLO)
    box = screen.button("Copy").bounding_box()
    held.next().continue_()
    expect(screen.alternatives).to_have_count(3)
    tap = screen.page.touchscreen.tap if window.get("has_touch") else screen.page.mouse.click
    tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(screen.status).to_have_text("Copied.")
    expect(screen.translation).to_have_text("Hallo Welt!")


def test_the_notices_do_not_cover_an_alternative_that_has_the_focus(new_screen, server, window):
    screen = new_screen(**window).open(server).choose("en", "de")
    screen.translate(
        "The meeting has been moved to next week, since several of us are on holiday.", re.compile("Woche")
    )
    expect(screen.alternatives).to_have_count(3)
    screen.translation.focus()
    for alternative in screen.alternatives.all():
        screen.page.keyboard.press("Tab")
        expect(alternative).to_be_focused()
        assert alternative.evaluate(IS_UNCOVERED)
