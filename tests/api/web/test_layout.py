"""Keyboards, phones and dark mode."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import WINDOWS

PHONE = WINDOWS["phone"]


def test_the_keyboard_reaches_every_control_in_reading_order(new_screen, server):
    screen = new_screen().open(server)
    expect(screen.text).to_be_focused()
    screen.choose("en", "de").translate("Hello world!", "Hallo Welt!")
    expect(screen.alternatives.first).to_be_visible()
    screen.source.focus()
    buttons = map(screen.button, ["Translate a file", "Clear", "Swap languages"])
    results = [screen.translation, *screen.alternatives.all(), screen.button("Copy")]
    for control in (screen.text, *buttons, screen.target, *results):
        screen.page.keyboard.press("Tab")
        expect(control).to_be_focused()


def test_shortcuts(screen):
    screen.page.clock.install(time=0)
    screen.page.clock.pause_at(3600)  # so that the pause in the typing never ends
    screen.text.fill("Good question.")
    screen.text.press("ControlOrMeta+Enter")
    expect(screen.translation).to_have_text("Gute Frage.")

    screen.text.press("ControlOrMeta+Shift+Enter")
    expect(screen.status).to_have_text("Copied.")
    screen.translation.press("ControlOrMeta+a")
    assert screen.page.evaluate("String(getSelection())") == "Gute Frage."

    screen.text.press("ControlOrMeta+Shift+S")
    expect(screen.source).to_have_value("de")
    screen.text.press("End")
    screen.text.press("ControlOrMeta+v")
    expect(screen.text).to_have_value("Gute Frage.Gute Frage.")


def test_the_panes_are_side_by_side_on_a_desktop(screen):
    text, translation = screen.text.bounding_box(), screen.translation.bounding_box()
    assert text["x"] + text["width"] < translation["x"]
    assert text["y"] == translation["y"]


def test_on_a_phone_the_panes_are_stacked_and_nothing_is_too_wide_or_too_small(new_screen, server):
    screen = new_screen(**PHONE).open(server).choose("en", "de")
    address = "https://example.com/" + "long" * 30
    screen.translate(f"Please read {address} today.", re.compile(re.escape(address)))
    text, translation = screen.text.bounding_box(), screen.translation.bounding_box()
    assert text["y"] + text["height"] < translation["y"]
    assert screen.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    boxes = [control.bounding_box() for control in screen.page.locator(":is(button, select, a):visible").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44


def luminance(colour):
    """As WCAG defines it, from a computed colour."""
    channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_system_and_keep_their_contrast(screen, scheme):
    def style(selector, name):
        return screen.page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)

    screen.page.emulate_media(color_scheme=scheme)
    assert (luminance(style("body", "backgroundColor")) < 0.5) == (scheme == "dark")
    surfaces = {
        "body": ["h1", "footer", "nav a"],
        ".source": ["#text", "#source", "#count", "#choose"],
        ".target": ["#translation", "#target", "#status", "#copy", "#warnings", "#error"],
    }
    for surface, texts in surfaces.items():
        for text in texts:
            darker, lighter = sorted(map(luminance, (style(surface, "backgroundColor"), style(text, "color"))))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, text
