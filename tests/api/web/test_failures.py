"""A server that is away, busy, or hidden behind a proxy."""

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import HELLO, LONG_TEXT

PROXY_PAGE = {"content_type": "text/html", "body": "<!doctype html><title>Sign in</title>"}
NOT_DRAGOMAN = "Something other than Dragoman answered"


def test_a_lost_connection_can_be_tried_again(screen):
    screen.page.context.set_offline(True)
    screen.text.fill("Hello world!")
    expect(screen.error).to_have_text("The server can't be reached.")
    screen.page.context.set_offline(False)
    screen.button("Try again").click()
    expect(screen.translation).to_have_text("Hallo Welt!")


def test_a_busy_server_is_asked_again(screen):
    full = {"status": 429, "headers": {"Retry-After": "3600"}, "json": {"error": "the queue is full"}}
    screen.page.clock.install()
    screen.page.route("**/translate", lambda route: route.fulfill(**full), times=1)
    screen.text.fill("Hello world!")
    expect(screen.status).to_contain_text("busy")
    screen.page.clock.fast_forward(3_600_000)
    expect(screen.translation).to_have_text("Hallo Welt!")
    expect(screen.status).to_be_empty()


def test_try_again_keeps_the_keyboards_place(screen):
    held = screen.hold()
    screen.text.fill("Hello world!")
    held.next().abort()
    screen.button("Try again").press("Enter")
    expect(screen.page.get_by_role("group", name="Translated text or file")).to_be_focused()
    held.next().abort()
    expect(screen.button("Try again")).to_be_focused()

    held.release()
    screen.page.keyboard.press("Enter")
    expect(screen.translation).to_have_text("Hallo Welt!")
    screen.page.keyboard.press("Tab")
    expect(screen.translation).to_be_focused()


def test_a_failure_does_not_take_the_focus_from_someone_who_is_typing(screen):
    screen.page.context.set_offline(True)
    screen.text.fill("Hello world!")
    expect(screen.button("Try again")).to_be_visible()
    expect(screen.text).to_be_focused()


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
def test_a_proxys_answer_is_named_as_such(screen, answer):
    screen.translate(*HELLO)
    screen.page.route("**/translate", lambda route: route.fulfill(**answer))
    screen.text.fill("Hello world! Thank you.")
    expect(screen.error).to_contain_text(NOT_DRAGOMAN)
    expect(screen.translation).to_be_empty()
    expect(screen.key).to_be_hidden()
    screen.page.unroute("**/translate")
    screen.button("Try again").click()
    expect(screen.translation).to_have_text("Hallo Welt! Vielen Dank.")


def test_a_proxys_page_is_not_offered_as_the_translated_file(screen):
    screen.page.route("**/documents", lambda route: route.fulfill(**PROXY_PAGE))
    screen.drag("drop", {"note.html": "<p>Hello world!</p>"})
    expect(screen.error).to_contain_text(NOT_DRAGOMAN)
    expect(screen.download).to_be_hidden()


def test_a_proxys_page_in_place_of_a_detection(screen):
    screen.page.route("**/detect", lambda route: route.fulfill(**PROXY_PAGE))
    screen.choose("auto", "de").text.fill(LONG_TEXT)
    expect(screen.error).to_contain_text(NOT_DRAGOMAN)


def test_a_proxys_page_in_place_of_the_languages(new_screen, server):
    screen = new_screen()
    screen.page.route("**/languages", lambda route: route.fulfill(**PROXY_PAGE), times=1)
    screen.page.goto(str(server.base_url))
    expect(screen.error).to_contain_text(NOT_DRAGOMAN)
    screen.button("Try again").click()
    screen.choose("en", "de").translate(*HELLO)


def test_a_proxys_503_is_not_taken_for_models_that_are_loading(new_screen, server):
    screen = new_screen()
    screen.page.route("**/languages", lambda route: route.fulfill(status=503, **PROXY_PAGE))
    screen.page.goto(str(server.base_url))
    expect(screen.status).to_have_text(f"{NOT_DRAGOMAN}, perhaps a proxy, with status 503. Trying again…")
    screen.page.unroute("**/languages")
    expect(screen.source).to_be_enabled()
