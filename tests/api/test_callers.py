"""What one caller does shows nothing to another."""

import pytest

from tests.support.server import metric, serve, wait_until

ONE, OTHER = ({"Authorization": f"Bearer {key}"} for key in ("one", "other"))


@pytest.fixture(scope="module")
def server(zoo):
    with serve(zoo.bundle("t5-small", "int8"), "--api-key", "one", "--api-key", "other") as running:
        yield running


def send(server, route, text, key):
    fields = {"source": "en", "target": "de", "source_lang": "EN", "target_lang": "DE"}
    if route in ("/documents", "/translate_file", "/v2/document"):
        answer = server.post(route, data=fields, files={"file": ("a.txt", text)}, headers=key)
    else:
        answer = server.post(route, json=fields | {"q": text, "text": [text], "candidates": ["Ja."]}, headers=key)
    assert answer.status_code == 200
    if route == "/v2/document":
        handle = answer.json()
        path = f"{route}/{handle['document_id']}"
        wait_until(lambda: server.post(path, json=handle, headers=key).json()["status"] == "done")


@pytest.mark.parametrize(
    ("route", "text"),
    [
        ("/translate", "The house is small."),
        ("/v2/translate", "The garden is large."),
        ("/score", "The door is open."),
        ("/documents", "The water is cold."),
        ("/translate_file", "The night is long."),
        ("/v2/document", "The road is wet."),
    ],
)
def test_only_the_caller_that_sent_a_sentence_finds_it_in_the_cache(server, route, text):
    def hits(key):
        before = metric(server, "cache_hits_total")
        send(server, route, text, key)
        return metric(server, "cache_hits_total") - before

    assert [hits(key) for key in (ONE, OTHER, ONE, OTHER)] == [0, 0, 1, 1]


@pytest.mark.parametrize("route", ["/v2/translate", "/v2/document"])
def test_usage_is_the_callers_own(server, route):
    def usage():
        return [server.get("/v2/usage", headers=key).json()["character_count"] for key in (ONE, OTHER)]

    one, other = usage()
    send(server, route, "Hello world!", ONE)
    assert usage() == [one + 12, other]
