"""Translating as one types, and what comes with a translation."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import HELLO, MAX_CHARACTERS
from tests.support import faulty
from tests.support.server import wait_until

MARKUP = '<img src="x" onerror="document.title = 1"><b>bold</b>'


def test_typing_translates_and_clearing_can_be_undone(screen):
    screen.text.press_sequentially("Hello world!")
    expect(screen.translation).to_have_text("Hallo Welt!")
    screen.button("Clear").click()
    expect(screen.translation).to_be_empty()
    expect(screen.button("Copy")).to_be_disabled()
    screen.page.keyboard.press("ControlOrMeta+z")
    expect(screen.translation).to_have_text("Hallo Welt!")


def test_only_a_pause_in_the_typing_sends_the_text(screen):
    screen.page.clock.install(time=0)
    screen.page.clock.pause_at(3600)
    screen.text.press_sequentially("Hello world!")
    screen.page.clock.run_for(250)
    expect(screen.translation).to_have_text("Hallo Welt!")
    assert screen.asked() == [{"q": "Hello world!", "source": "en", "target": "de"}]


def test_new_text_cancels_the_request_in_progress_and_the_server_stops(screen, server):
    def never_finish(route):
        fields = route.request.post_data_json | {"raw": True, "max_tokens": faulty.ENDLESS}
        route.continue_(post_data=json.dumps(fields))

    def is_decoding():
        # Through Playwright, which serves its routes only while it is being waited for.
        metrics = screen.page.request.get(f"{server.base_url}/metrics").text()
        return re.search(r"^dragoman_running_rows\S* [1-9]", metrics, re.MULTILINE)

    wait_until(lambda: not is_decoding())
    screen.page.route("**/translate", never_finish, times=1)
    screen.text.fill("This one never ends.")
    wait_until(is_decoding)
    with screen.page.expect_event("requestfailed") as failed:
        screen.translate(*HELLO)
    assert (failed.value.post_data_json["q"], failed.value.failure) == ("This one never ends.", "net::ERR_ABORTED")
    wait_until(lambda: not is_decoding())
    expect(screen.error).to_be_hidden()


@pytest.mark.parametrize(
    ("text", "count"), [("😀", "1 character"), ("𠮷野家 😀😀", "6 characters"), ("😀a" * 600, "1,200 characters")]
)
def test_the_counter_counts_characters_as_the_server_does(screen, text, count):
    screen.text.fill(text)
    expect(screen.page.locator("#count")).to_have_text(count)


def test_line_breaks_are_shown(screen):
    screen.translate("Hello world!\n\nThank you.", re.compile("Hallo"))
    assert screen.translation.inner_text() == "Hallo Welt!\n\nVielen Dank."


def test_alternatives_come_separately_and_trade_places_with_the_translation(screen, server):
    text = "The meeting has been moved to next week."
    greedy = server.translate(text, source="en", target="de").json()["translatedText"]
    screen.translate(text, greedy)
    expect(screen.alternatives).to_have_count(3)
    assert [body.get("alternatives") for body in screen.asked()] == [None, 3]
    others = screen.alternatives.all_text_contents()
    assert len({greedy, *others}) == 4

    screen.alternatives.nth(1).press("Enter")
    expect(screen.translation).to_have_text(others[1])
    expect(screen.alternatives).to_have_text([others[0], greedy, others[2]])
    expect(screen.alternatives.nth(1)).to_be_focused()


def test_a_long_text_gets_no_alternatives(screen):
    screen.page.clock.install()
    screen.translate("Hello world! " * 20, "Hallo Welt! " * 20)
    screen.page.clock.run_for(60_000)
    screen.translate(*HELLO)
    expect(screen.alternatives.first).to_be_visible()
    assert [body["q"] for body in screen.asked() if "alternatives" in body] == ["Hello world!"]


def test_warnings_come_and_go_with_their_text(screen):
    screen.translate("Сегодня хорошая погода", "Сегодня хорошая погода")
    expect(screen.warnings).to_have_text([re.compile("can't read the script")])
    screen.translate(*HELLO)
    expect(screen.warnings).to_have_count(0)


def test_a_refusal_takes_the_place_of_the_old_translation(screen):
    screen.translate(*HELLO)
    screen.text.fill("a" * (MAX_CHARACTERS + 1))
    expect(screen.error).to_have_text("The text is too long for this server, which takes up to 10,000 characters.")
    expect(screen.translation).to_be_empty()
    expect(screen.button("Try again")).to_be_hidden()
    screen.translate(*HELLO)
    expect(screen.error).to_be_hidden()


def test_markup_stays_text_wherever_it_is_shown(screen):
    # No model would write all this, so the answers are made up.
    answer = {"translatedText": MARKUP, "alternatives": [f"{MARKUP} too"], "warnings": [{"message": MARKUP}]}
    screen.page.route("**/translate", lambda route: route.fulfill(json=answer))
    screen.translate("Hello world!", MARKUP)
    expect(screen.alternatives).to_have_text([f"{MARKUP} too"])
    expect(screen.warnings).to_contain_text([MARKUP])
    expect(screen.page.locator("main img, main b")).to_have_count(0)

    screen.page.route("**/translate", lambda route: route.fulfill(status=400, json={"error": MARKUP}))
    screen.text.fill(MARKUP)
    expect(screen.error).to_contain_text(MARKUP)
    expect(screen.page.locator("main img, main b")).to_have_count(0)
