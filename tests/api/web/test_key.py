"""The key field."""

import pytest
from playwright.sync_api import expect

from tests.api.web.page_object import KEY


def test_an_open_server_asks_for_no_key(screen):
    screen.translate("Hello world!", "Hallo Welt!")
    expect(screen.key).to_be_hidden()


def test_a_key_is_asked_for_checked_kept_for_the_tab_and_forgotten(new_screen, server_with_key):
    screen = new_screen().open(server_with_key).choose("en", "de")
    expect(screen.key).to_be_focused()
    screen.text.fill("Hello world!")
    expect(screen.error).to_have_text("Enter an API key to translate.")

    screen.enter_key("wrong")
    expect(screen.key).to_have_accessible_description("The server refused that key.")
    screen.enter_key(KEY)
    expect(screen.translation).to_have_text("Hallo Welt!")
    expect(screen.key).to_be_hidden()
    expect(screen.text).to_be_focused()

    screen.open(server_with_key).translate("Thank you.", "Vielen Dank.")
    assert screen.page.evaluate("Object.keys(localStorage)") == ["dragoman-pair"]
    assert not [request.url for request in screen.requests if "?" in request.url]

    screen.button("Forget key").click()
    expect(screen.key).to_be_focused()
    assert screen.page.evaluate("sessionStorage.length") == 0
    screen.text.fill("Hello world!")
    expect(screen.error).to_have_text("Enter an API key to translate.")


def test_a_file_waits_for_the_key(new_screen, server_with_key):
    screen = new_screen().open(server_with_key).choose("en", "de")
    screen.drag("drop", {"note.txt": "Hello world!"})
    expect(screen.error).to_have_text("Enter an API key to translate.")
    screen.enter_key(KEY)
    assert screen.downloaded() == ("note.de.txt", b"Hallo Welt!")


@pytest.mark.parametrize(
    "obstacle",
    [
        lambda route: route.abort(),
        lambda route: route.fulfill(body="<title>Sign in</title>"),
        lambda route: route.fulfill(status=503, json={"error": "the models are loading"}),
    ],
    ids=["server down", "login page", "not ready"],
)
def test_a_key_that_could_not_be_checked_does_not_look_accepted(new_screen, server_with_key, obstacle):
    screen = new_screen().open(server_with_key).choose("en", "de")
    expect(screen.key).to_be_visible()
    screen.page.route("**/translate", obstacle)
    screen.enter_key("wrong")
    expect(screen.page.get_by_text("The key wasn't checked: ")).to_be_visible()
    expect(screen.key).to_have_value("wrong")
    expect(screen.button("Forget key")).to_be_hidden()
    assert screen.page.evaluate("sessionStorage.length") == 0

    screen.page.unroute("**/translate")
    screen.key.press("Enter")
    expect(screen.key).to_have_accessible_description("The server refused that key.")
