"""A server that is away, busy, or hidden behind a proxy."""

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import HELLO, LONG_TEXT

PROXY_PAGE = {"content_type": "text/html", "body": "<!doctype html><title>Sign in</title>"}
NOT_DRAGOMAN = "Something other than Dragoman answered"


def test_a_lost_connection_can_be_tried_again(tab):
    tab.page.context.set_offline(True)
    tab.text.fill("Hello world!")
    expect(tab.error).to_have_text("The server can't be reached.")
    tab.page.context.set_offline(False)
    tab.button("Try again").click()
    expect(tab.translation).to_have_text("Hallo Welt!")


def test_a_busy_server_is_asked_again(tab):
    full = {"status": 429, "headers": {"Retry-After": "3600"}, "json": {"error": "the queue is full"}}
    tab.page.clock.install()
    tab.page.route("**/translate", lambda route: route.fulfill(**full), times=1)
    tab.text.fill("Hello world!")
    expect(tab.status).to_contain_text("busy")
    tab.page.clock.fast_forward(3_600_000)
    expect(tab.translation).to_have_text("Hallo Welt!")
    expect(tab.status).to_be_empty()


def test_try_again_keeps_the_keyboards_place(tab):
    held = tab.hold()
    tab.text.fill("Hello world!")
    held.next().abort()
    tab.button("Try again").press("Enter")
    expect(tab.page.get_by_role("group", name="Translated text or file")).to_be_focused()
    held.next().abort()
    expect(tab.button("Try again")).to_be_focused()

    held.release()
    tab.page.keyboard.press("Enter")
    expect(tab.translation).to_have_text("Hallo Welt!")
    tab.page.keyboard.press("Tab")
    expect(tab.translation).to_be_focused()


def test_a_failure_does_not_take_the_focus_from_someone_who_is_typing(tab):
    tab.page.context.set_offline(True)
    tab.text.fill("Hello world!")
    expect(tab.button("Try again")).to_be_visible()
    expect(tab.text).to_be_focused()


@pytest.mark.parametrize(
    "answer",
    [
        PROXY_PAGE,
        PROXY_PAGE | {"status": 403},
        PROXY_PAGE | {"status": 502},
        {"body": ""},
        {"json": {"signed_in": False}},
        {"status": 401, "json": {"error": {"code": 401}}},
    ],
    ids=["login page", "403", "502", "empty", "other JSON", "other JSON error"],
)
def test_a_proxys_answer_is_named_as_such(tab, answer):
    tab.translate(*HELLO)
    tab.page.route("**/translate", lambda route: route.fulfill(**answer))
    tab.text.fill("Hello world! Thank you.")
    expect(tab.error).to_contain_text(NOT_DRAGOMAN)
    expect(tab.translation).to_be_empty()
    expect(tab.key).to_be_hidden()
    tab.page.unroute("**/translate")
    tab.button("Try again").click()
    expect(tab.translation).to_have_text("Hallo Welt! Vielen Dank.")


def test_a_proxys_page_is_not_offered_as_the_translated_file(tab):
    tab.page.route("**/documents", lambda route: route.fulfill(**PROXY_PAGE))
    tab.drag("drop", {"note.html": "<p>Hello world!</p>"})
    expect(tab.error).to_contain_text(NOT_DRAGOMAN)
    expect(tab.download).to_be_hidden()


def test_a_proxys_page_in_place_of_a_detection(tab):
    tab.page.route("**/detect", lambda route: route.fulfill(**PROXY_PAGE))
    tab.choose("auto", "de").text.fill(LONG_TEXT)
    expect(tab.error).to_contain_text(NOT_DRAGOMAN)


def test_a_proxys_page_in_place_of_the_languages(new_tab, server):
    tab = new_tab()
    tab.page.route("**/languages", lambda route: route.fulfill(**PROXY_PAGE), times=1)
    tab.page.goto(str(server.base_url))
    expect(tab.error).to_contain_text(NOT_DRAGOMAN)
    tab.button("Try again").click()
    tab.choose("en", "de").translate(*HELLO)


def test_a_proxys_503_is_not_taken_for_models_that_are_loading(new_tab, server):
    tab = new_tab()
    tab.page.route("**/languages", lambda route: route.fulfill(status=503, **PROXY_PAGE))
    tab.page.goto(str(server.base_url))
    expect(tab.status).to_have_text(f"{NOT_DRAGOMAN}, perhaps a proxy, with status 503. Trying again…")
    tab.page.unroute("**/languages")
    expect(tab.source).to_be_enabled()
